package status

import (
	"context"
	"os"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

func counterFunctions() []job.Function {
	return []job.Function{
		fromProc("status.cpustats", "Returns the processors' counters.", "stat", processorCounters),
		fromProc("status.diskstats", "Returns each block device's counters.", "diskstats", diskCounters),
		fromProc("status.netdev", "Returns each interface's counters.", "net/dev", interfaceCounters),
		fromProc("status.netstats", "Returns the counters of TCP and IP.", "net/netstat", protocolCounters),
		job.Query("ps.network_io_counters", "Returns the traffic of all interfaces or of one, or False if there is no such one.", networkTraffic),
		job.Query("ps.disk_io_counters", "Returns the traffic of all disks or of one device, or False if there is no such one.", diskTraffic),
	}
}

// counter is a line of a table in /proc: a name and the numbers after it.
type counter struct {
	name    string
	figures []int
}

// at returns 0 for a column that an older kernel lacks.
func (c counter) at(column int) int {
	if column < len(c.figures) {
		return c.figures[column]
	}
	return 0
}

// named returns the first figures under some names.
func (c counter) named(names string) *value.Dict {
	figures := &value.Dict{}
	for column, name := range strings.Fields(names) {
		figures.Set(name, c.at(column))
	}
	return figures
}

type counters []counter

// parseCounters takes a line's first word that is no number for its name, and skips headings.
func parseCounters(text string) (all counters) {
	for line := range strings.Lines(text) {
		var c counter
		for word := range strings.FieldsSeq(strings.Replace(line, ":", " ", 1)) {
			if number, err := strconv.Atoi(word); err == nil {
				c.figures = append(c.figures, number)
			} else if c.name == "" {
				c.name = word
			}
		}
		if len(c.figures) > 0 {
			all = append(all, c)
		}
	}
	return all
}

func readCounters(file string) (counters, error) {
	text, err := os.ReadFile("/proc/" + file)
	return parseCounters(string(text)), err
}

func (all counters) find(name string) counter {
	for _, c := range all {
		if c.name == name {
			return c
		}
	}
	return counter{}
}

func (all counters) first(name string) int { return all.find(name).at(0) }

// sum adds up the lines that are chosen, and reports whether there were any.
func (all counters) sum(chosen func(name string) bool) (total counter, found bool) {
	for _, c := range all {
		if chosen(c.name) {
			for column := range c.figures {
				c.figures[column] += total.at(column)
			}
			total, found = c, true
		}
	}
	return total, found
}

func virtualMemory(text string) value.Value {
	all := value.NewDict(128)
	for _, c := range parseCounters(text) {
		all.Set(c.name, c.at(0))
	}
	return all
}

func processorCounters(text string) value.Value {
	all := &value.Dict{}
	for _, c := range parseCounters(text) {
		switch c.name {
		case "cpu":
			all.Set(c.name, c.named("user nice system idle iowait irq softirq steal"))
		case "intr":
			all.Set(c.name, value.DictOf("total", c.at(0), "irqs", value.ListFrom(c.figures[1:])))
		case "softirq":
			all.Set(c.name, value.DictOf("total", c.at(0), "softirqs", value.ListFrom(c.figures[1:])))
		default:
			all.Set(c.name, c.at(0))
		}
	}
	return all
}

func describeEach(text, nameKey, columns string) value.Value {
	all := &value.Dict{}
	for _, c := range parseCounters(text) {
		all.Set(c.name, c.named(columns))
		all.Dict(c.name).Set(nameKey, c.name)
	}
	return all
}

func diskCounters(text string) value.Value {
	return describeEach(text, "device", `major minor reads_issued reads_merged sectors_read ms_spent_reading
		writes_completed writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`)
}

func interfaceCounters(text string) value.Value {
	return describeEach(text, "iface", `rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
		tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`)
}

// protocolCounters reads pairs of lines: names, then numbers.
func protocolCounters(text string) value.Value {
	all, names := &value.Dict{}, ""
	for line := range strings.Lines(text) {
		for _, c := range parseCounters(line) {
			all.Set(c.name, c.named(names))
		}
		_, names, _ = strings.Cut(line, ":")
	}
	return all
}

func networkTraffic(_ context.Context, _ *job.Env, a struct {
	Name string `arg:"interface" doc:"The interface."`
}) (value.Value, error) {
	all, err := readCounters("net/dev")
	c, found := all.sum(func(name string) bool { return a.Name == "" || name == a.Name })
	if !found {
		return false, err
	}
	return value.DictOf("bytes_sent", c.at(8), "bytes_recv", c.at(0), "packets_sent", c.at(9), "packets_recv", c.at(1),
		"errin", c.at(2), "errout", c.at(10), "dropin", c.at(3), "dropout", c.at(11)), nil
}

func diskTraffic(_ context.Context, _ *job.Env, a struct {
	Name string `arg:"device" doc:"The device, such as sda1."`
}) (value.Value, error) {
	const sector = 512
	all, err := readCounters("diskstats")
	// A disk's figures include its partitions', which /sys/block does not list.
	c, found := all.sum(func(name string) bool { return name == a.Name || a.Name == "" && files.Exists("/sys/block/"+name) })
	if !found {
		return false, err
	}
	return value.DictOf("read_count", c.at(2), "write_count", c.at(6), "read_bytes", c.at(4)*sector, "write_bytes", c.at(8)*sector,
		"read_time", c.at(5), "write_time", c.at(9), "read_merged_count", c.at(3), "write_merged_count", c.at(7), "busy_time", c.at(11)), nil
}
