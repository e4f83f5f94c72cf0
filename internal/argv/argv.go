// Package argv helps to put command lines together.
package argv

// When returns the words if the condition holds.
func When(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}
