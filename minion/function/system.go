package function

import "natron/internal/job"

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]job.Function {
	return [][]job.Function{}
}
