package python

import "strings"

// The limits of one rendering.
const (
	MaxSteps    = 50_000_000 // loop passes, calls and items that filters read
	MaxTextSize = 128 << 20  // bytes in one string, and in the output
	MaxItems    = 5_000_000  // items in one list
	MaxIntBits  = 1 << 16
)

// CheckTextSize refuses text of count times size bytes if that is past the limit.
func CheckTextSize(count, size int) {
	if size > 0 && count > MaxTextSize/size {
		panic(Errorf("the text is larger than %d MiB", MaxTextSize>>20))
	}
}

// CheckItems refuses a list of count items if that is past the limit.
func CheckItems(count int) {
	if count > MaxItems {
		panic(Errorf("the list has more than %d items", MaxItems))
	}
}

// Replace is strings.Replace within the limit on size.
func Replace(text, old, replacement string, count int) string {
	if growth := len(replacement) - len(old); growth > 0 && count < 0 {
		CheckTextSize(len(text)+growth*strings.Count(text, old), 1)
	} else if growth > 0 {
		CheckTextSize(len(text)+growth*min(count, len(text)+1), 1)
	}
	return strings.Replace(text, old, replacement, count)
}

// Join is strings.Join within the limit on size.
func Join(texts []string, separator string) string {
	size := 0
	for _, text := range texts {
		size += len(text) + len(separator)
	}
	CheckTextSize(size, 1)
	return strings.Join(texts, separator)
}

// Repeat is strings.Repeat within the limit on size. A negative count gives "".
func Repeat(text string, count int) string {
	CheckTextSize(count, len(text))
	return strings.Repeat(text, max(count, 0))
}
