package jobs

import (
	"strings"

	"natron/internal/job"
	"natron/internal/value"
)

// Describe returns the job's function and arguments as Salt lists them.
func (h Head) Describe() (function, arguments value.Value) {
	request, _ := h.Job.Request() // the master encoded it
	return request.Describe()
}

// Target returns the job's target as Salt lists it.
func (h Head) Target() value.Value {
	if h.Job.TargetKind == "list" {
		return value.ListFrom(strings.Split(h.Job.Target, ","))
	}
	return h.Job.Target
}

func (h Head) newEvent() *value.Dict {
	function, arguments := h.Describe()
	return value.DictOf("jid", h.Job.JID, "tgt_type", h.Job.TargetKind, "tgt", h.Target(), "user", h.Job.User,
		"fun", function, "arg", arguments, "minions", value.ListFrom(h.Targets), "missing", value.ListOf())
}

// ReturnEvent returns the data of the event that Salt sends for a return.
func (h Head) ReturnEvent(result Result) *value.Dict {
	function, arguments := h.Describe()
	outcome := result.Outcome.Decode()
	if result.Parts > 0 {
		outcome.Code, outcome.Value = result.Outcome.Code, "VALUE_TRIMMED" // Salt's word for it
	}
	data := value.DictOf("cmd", "_return", "id", result.Minion, "success", result.Outcome.Status == job.Succeeded,
		"return", outcome.Value, "retcode", outcome.Code, "jid", h.Job.JID, "fun", function, "fun_args", arguments)
	if result.Outcome.Outputter != "" {
		data.Set("out", result.Outcome.Outputter)
	}
	return data
}

func (e *Engine) fireReturn(head *Head, result *Result) {
	e.options.Events.Fire("salt/job/"+head.Job.JID+"/ret/"+result.Minion, func() *value.Dict { return head.ReturnEvent(*result) }, head.Job.Returners...)
}
