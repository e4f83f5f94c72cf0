package file

import (
	"context"
	"fmt"
	"os"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

func backups() []job.Function {
	deleting := action("file.delete_backup", "Delete one of a file's backups.", deleteBackup)
	listing := job.Query("file.list_backups", "List a file's backups, newest first.", listBackups)
	return []job.Function{
		listing, listing.Alias("file.list_backup"),
		action("file.restore_backup", "Restore one of a file's backups, after backing the file up.", restoreBackup),
		deleting, deleting.Alias("file.remove_backup"),
	}
}

type backupsArgs struct {
	pathArgs
	Limit int `arg:"limit" doc:"How many to list."`
}

func listBackups(ctx context.Context, env *job.Env, a backupsArgs) (value.Value, error) {
	listing := &value.Dict{}
	for i, backup := range files.Backups(env, a.expanded(ctx, env)) {
		if info, _ := files.Stat(backup.Path); a.Limit == 0 || i < a.Limit {
			listing.Put(i, value.DictOf("Backup Time", backup.Time.Format("Mon Jan 02 2006 15:04:05.000000"), "Location", backup.Path, "Size", int(info.Size)))
		}
	}
	return listing, nil
}

type backupArgs struct {
	pathArgs
	ID int `arg:"backup_id,required" doc:"The backup's number in file.list_backups."`
}

func (a backupArgs) find(env *job.Env, path string) (string, error) {
	if backups := files.Backups(env, path); a.ID >= 0 && a.ID < len(backups) {
		return backups[a.ID].Path, nil
	}
	return "", fmt.Errorf("backup_id '%d' does not exist for %s", a.ID, path)
}

func restoreBackup(_ context.Context, env *job.Env, path string, a backupArgs) (value.Value, error) {
	backup, err := a.find(env, path)
	var perms files.Perms
	if err == nil && files.Exists(path) {
		err = files.Backup(env, path)
	} else if info, found := files.Stat(backup); found {
		perms = info.Perms()
	}
	if err != nil {
		return nil, err
	}
	return value.DictOf("result", true, "comment", "Successfully restored "+backup+" to "+path), files.Copy(env, backup, path, perms)
}

func deleteBackup(_ context.Context, env *job.Env, path string, a backupArgs) (value.Value, error) {
	backup, err := a.find(env, path)
	if err != nil {
		return nil, err
	}
	return value.DictOf("result", true, "comment", "Successfully removed "+backup), os.Remove(backup)
}
