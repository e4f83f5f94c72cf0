package master

import (
	"strings"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/value"
)

// OrderArgs is an Order in the words that orchestrations, reactions and the API share.
type OrderArgs struct {
	Target    value.Value      `arg:"tgt,required" doc:"The minions."`
	Kind      string           `arg:"tgt_type|expr_form" doc:"The kind of target: glob, list, grain, compound and so on."`
	Returners string           `arg:"ret" doc:"Returners that also get each result, with commas."`
	Timeout   float64          `arg:"timeout" doc:"The seconds that a minion may be out of reach."`
	Batch     string           `arg:"batch" doc:"The number or percentage of minions to run on at a time."`
	BatchWait float64          `arg:"batch_wait" doc:"The seconds to wait before a batch's next minion."`
	Subset    int              `arg:"subset|sub" doc:"How many of the minions to run on, at random."`
	Metadata  value.Value      `arg:"metadata" doc:"Data to keep with the job."`
	_         args.Unsupported `arg:"ssh|roster|ret_config|ret_kwargs"`
	_         args.Ignored     `arg:"gather_job_timeout|orchestration_jid"`
}

// OrderSpec describes OrderArgs.
var OrderSpec = args.SpecOf[OrderArgs]()

// Order returns the order to run some steps as the arguments say.
func (a OrderArgs) Order(steps ...job.Step) (Order, error) {
	order, err := NewOrder(TargetOf(a.Target, a.Kind), steps...)
	order.Returners = strings.FieldsFunc(a.Returners, func(r rune) bool { return r == ',' })
	order.Timeout, order.BatchWait = clock.Seconds(a.Timeout), clock.Seconds(a.BatchWait)
	order.Batch, order.Subset = a.Batch, a.Subset
	if err == nil && a.Metadata != nil {
		order.Metadata, err = value.Encode(a.Metadata)
	}
	return order, err
}
