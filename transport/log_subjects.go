package transport

// The subjects of the job log. Only masters can reach them.
const (
	LogStream     = "JOBS"
	LogSubjects   = "jobs.>"
	LogHeads      = "jobs.head.*"
	LogCheckpoint = "jobs.open"
)

// secondOf is the part of a job's id that the jobs of one second share. JetStream keeps every subject
// in memory, so they share their subjects too, and memory does not grow with the rate of jobs.
func secondOf(jid string) string { return jid[:len("20060102150405")] }

// LogHead is the subject of a job's description.
func LogHead(jid string) string { return "jobs.head." + secondOf(jid) }

// LogResults is the subject of all that became of a job. A job on many minions has one to itself, so
// that reading its neighbours stays quick.
func LogResults(jid string, minions int) string {
	const many = 100
	if minions >= many {
		return "jobs.results." + jid
	}
	return "jobs.results." + secondOf(jid)
}

// LogPayload is the subject of a job's unmasked arguments, while a minion still needs them.
func LogPayload(jid string) string { return "jobs.payload." + jid }

// Outbox is the subject of what waits for a returner.
func Outbox(returner string) string { return "outbox." + returner }
