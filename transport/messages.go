package transport

import (
	"context"
	"time"

	"natron/internal/value"
)

// Operation is something that a minion can ask of its master. Each may be asked twice without harm.
type Operation string

// The operations, with their requests and replies.
const (
	OpHello  Operation = "hello"  // Hello, Welcome
	OpGrains Operation = "grains" // Grains, nothing
	OpPillar Operation = "pillar" // PillarRequest, PillarReply
	OpClaim  Operation = "claim"  // Claim, Granted
	OpPart   Operation = "part"   // Part, nothing
	OpReturn Operation = "return" // Return, nothing
	OpSettle Operation = "settle" // Posted, Posted
	OpReport Operation = "report" // Report, no reply
	OpRecord Operation = "record" // OwnJob, nothing
	OpAsk    Operation = "ask"    // Ask, value.Encoded
	OpEnvs   Operation = "envs"   // FilesRequest, []string
	OpStat   Operation = "stat"   // FilesRequest, []File
	OpList   Operation = "list"   // FilesRequest, []job.Entry
	OpChunk  Operation = "chunk"  // ChunkRequest, []byte
)

// Caller sends a minion's requests to whatever serves it.
type Caller interface {
	// Call decodes the answer into reply, unless that is nil. It bears with a lost connection.
	Call(ctx context.Context, operation Operation, request, reply any) error
}

// PartSize is the most data that one message carries; NATS stops at 1 MiB.
const PartSize = 512 << 10

// Hello opens a conversation. With an Instance, it says that a daemon is ready for jobs.
type Hello struct {
	Instance string        `cbor:",omitempty"` // new with each start of the daemon
	Grains   value.Encoded `cbor:",omitempty"`
	Running  []string      `cbor:",omitempty"` // job ids
	Started  bool          `cbor:",omitempty"` // it is the daemon's first hello
}

// Welcome answers a Hello.
type Welcome struct {
	Settings value.Encoded // the master's settings for states, which win over the minion's
	Now      int64         // the master's clock, in Unix nanoseconds
	Clone    bool          `cbor:",omitempty"` // another daemon with this key takes the jobs
}

// Grains replaces the grains that the master targets by.
type Grains struct{ Grains value.Encoded }

// PillarRequest asks for the pillar or, with Tops, for what master_tops gives.
type PillarRequest struct {
	JID       string `cbor:",omitempty"`
	Pillarenv string `cbor:",omitempty"`
	Usual     string `cbor:",omitempty"` // the pillarenv that the minion is configured with
	Saltenv   string `cbor:",omitempty"`
	Tops      bool   `cbor:",omitempty"`
	Grains    value.Encoded
	Withheld  []string `cbor:",omitempty"` // grains that are slow to collect, and so left out
}

// PillarReply answers a PillarRequest.
type PillarReply struct {
	Data          value.Encoded
	NeedsWithheld bool `cbor:",omitempty"` // ask again with every grain
}

// Ask calls one of the master's named services. The master answers a repeated Nonce from memory.
type Ask struct {
	Service string
	Nonce   string
	Request value.Encoded
}

// patience returns how long one attempt waits for its answer.
func (o Operation) patience() time.Duration {
	if o == OpPillar || o == OpAsk || o == OpStat { // they may run programs or hash large files
		return 90 * time.Second
	}
	return 15 * time.Second
}
