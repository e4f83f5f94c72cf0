package accounts

import (
	"io/fs"
	"os"
)

// ReadImage returns a file of /etc in the system that is installed below a folder. A link in that
// system cannot lead to this machine's own file.
func ReadImage(folder, name string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	text, err := fs.ReadFile(root.FS(), "etc/"+name)
	return string(text), err
}

// ImageUsers returns the users of the system that is installed below a folder.
func ImageUsers(folder string) ([]User, error) { return listImage(folder, "passwd", userOf) }

// ImageGroups returns the groups of the system that is installed below a folder.
func ImageGroups(folder string) ([]Group, error) { return listImage(folder, "group", groupOf) }

func listImage[T any](folder, database string, convert func([]string) T) (entries []T, err error) {
	text, err := ReadImage(folder, database)
	for _, record := range parse(database, text) {
		entries = append(entries, convert(record))
	}
	return entries, err
}
