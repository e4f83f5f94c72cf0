package unpack

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/glob"
	"natron/internal/system/process"
)

// ParseFlags applies the command-line options of tar or unzip that people give to archive.extracted.
// Those that only pick a compression or the amount of output need no action.
func ParseFlags(line string, archive *Archive, options *Options) error {
	words, err := process.Split(line)
	var excluded, members []string
	for i := 0; err == nil && i < len(words); i++ {
		flag, argument, joined := strings.Cut(words[i], "=")
		if !joined && i+1 < len(words) && slices.Contains([]string{"--strip", "--strip-components", "--exclude", "-x", "--transform", "--xform"}, flag) {
			i++
			argument = words[i]
		}
		switch {
		case flag == "--strip" || flag == "--strip-components":
			var count uint64
			count, err = strconv.ParseUint(argument, 10, 16)
			archive.Strip = int(count)
		case flag == "--transform" || flag == "--xform":
			var rename Rename
			rename, err = parseRename(argument)
			archive.Renames = append(archive.Renames, rename)
		case flag == "--exclude" || flag == "-x" && archive.Format == "zip":
			excluded = append(excluded, argument, "*/"+argument)
		case flag == "--no-same-owner" || archive.Format == "tar" && flag == "-o":
			options.OwnUser = true
		case flag == "--skip-old-files" || flag == "--keep-old-files" || flag == "-k" || flag == "-n":
			options.KeepExisting = true
		case archive.Format == "zip" && strings.HasPrefix(flag, "-") && strings.Contains(flag, "j") && strings.Trim(flag, "-joq") == "":
			archive.Flatten = true
		case needsNoAction(flag, i == 0):
		case !strings.HasPrefix(flag, "-"):
			members = append(members, words[i])
		default:
			err = fmt.Errorf("the archive option '%s' is not supported by Natron", words[i])
		}
	}
	if len(excluded)+len(members) > 0 {
		options.Skip = func(e Entry) bool { return selects(excluded, e.Name) || members != nil && !selects(members, e.Name) }
	}
	return err
}

func needsNoAction(flag string, first bool) bool {
	if letters, dashed := strings.CutPrefix(flag, "-"); (dashed || first) && strings.Trim(letters, "xvfzjJapqo") == "" {
		return true
	}
	return slices.Contains(strings.Fields("--verbose --gzip --bzip2 --xz --zstd --auto-compress --overwrite --wildcards --same-owner --same-permissions --preserve-permissions --extract --owner --group --ungzip --gunzip"), flag)
}

// selects reports whether a pattern matches a name or a folder above it.
func selects(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return glob.Match(pattern, name) || glob.Match(pattern+"/*", name)
	})
}
