// Package file holds the states that manage files, folders and links.
package file

import "natron/state"

// Functions returns the file family.
func Functions() []state.Function {
	return []state.Function{
		Managed(),
		state.Define("file.directory", "Make a folder, and set the owner and mode of it and what it holds.", directory),
		state.Define("file.recurse", "Copy a served folder.", recurse),
		state.Define("file.absent", "Remove a file, a link or a whole folder.", absent),
		state.Define("file.symlink", "Make a symbolic link.", symlink),
		state.Define("file.hardlink", "Make a hard link.", hardlink),
		state.Define("file.exists", "Fail unless a path exists.", exists),
		state.Define("file.missing", "Fail if a path exists.", missing),
		state.Define("file.touch", "Make a file if it is missing, and set its times.", touch),
		state.Define("file.copy", "Copy a file or folder on the minion.", copyPath),
		state.Define("file.rename", "Move a file or folder on the minion.", rename),
		state.Define("file.replace", "Replace what a regular expression matches in a file.", replace),
		state.Define("file.line", "Insert, replace or delete a line of a file.", line),
		state.Define("file.blockreplace", "Keep the text between two marker lines of a file.", blockreplace),
		state.Define("file.comment", "Comment out the lines that match.", comment),
		state.Define("file.uncomment", "Uncomment the lines that match.", uncomment),
		state.Define("file.keyvalue", "Set keys in a file of key and value lines.", keyvalue),
		state.Define("file.append", "Add text to the end of a file, unless it has it.", appendText),
		state.Define("file.prepend", "Add text to the start of a file, unless it has it.", prependText),
		state.Define("file.accumulated", "Gather text for another state's template or block.", accumulated),
		state.Define("file.serialize", "Write data to a file as YAML, JSON or another format.", serializeData),
		state.Define("file.decode", "Write base64 data to a file.", decode),
		state.Define("file.patch", "Apply a patch to a file or a folder.", patch),
		state.Define("file.tidied", "Remove the files in a folder that are old or large.", tidied),
		state.Define("file.pruned", "Remove a folder if it is empty, or the empty folders in it.", pruned),
		state.Define("file.retention_schedule", "Thin out a folder of backups.", retentionSchedule),
		state.Define("file.mknod", "Make a device or a named pipe.", mknod),
		state.Define("file.cached", "Fetch a source to the minion's cache.", cached),
		state.Define("file.not_cached", "Remove a source from the minion's cache.", notCached),
	}
}

// Managed returns file.managed, for the states that write a file through it.
func Managed() state.Function {
	return state.Define("file.managed", "Give a file its content, owner and mode.", managed)
}
