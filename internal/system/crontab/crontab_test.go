package crontab

import "testing"

// FuzzParse checks that writing a crontab back loses no job.
func FuzzParse(f *testing.F) {
	f.Add("A=b\n# note SALT_CRON_IDENTIFIER:x\n#DISABLED#*/5\t* * * *  a=b c\n@daily d\n")
	f.Fuzz(func(t *testing.T, text string) {
		table := Parse(marker + "\n" + text)
		if again := Parse(table.String()); len(again.Jobs) < len(table.Jobs) {
			t.Errorf("%q became %q", text, table)
		}
	})
}
