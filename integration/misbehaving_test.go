package integration

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"natron/integration/rig"
	"natron/internal/job"
	"natron/internal/value"
	"natron/transport"
)

// rogue is a minion with an accepted key that does not follow the protocol.
type rogue struct {
	*rig.Master
	login  transport.Login
	client *transport.Client
	conn   *nats.Conn
	denied chan error
	orders chan []byte
}

func (r *rogue) RollCall()             {}
func (r *rogue) Probe(transport.Probe) {}
func (r *rogue) Job(order []byte)      { r.orders <- order }

func newRogue(t *testing.T) *rogue {
	t.Helper()
	site := rig.NewSite(t)
	site.Write("salt/motd", "hello")
	site.Write("salt/.git/config", "hunter2")
	site.Write("salt/pillar/top.sls", "base: {victim: [secret]}")
	site.Write("salt/pillar/secret.sls", "password: hunter2")
	site.Write("outside", "hunter2")
	site.Check(os.Symlink(site.Path("master"), site.Path("salt/link")))
	r := &rogue{Master: site.Master("master", "pillar_roots: {base: [$SITE/salt/pillar]}\n"), denied: make(chan error, 16), orders: make(chan []byte, 16)}
	r.Fleet("victim")
	identity, err := transport.NewIdentity()
	site.Check(err)
	r.login = transport.Login{ID: "rogue", Identity: identity, PinFile: site.Path("pin"), Masters: []string{fmt.Sprint("127.0.0.1:", r.Port)}}
	r.client = transport.NewClient(r.login, r, slog.New(slog.DiscardHandler))
	site.Check(r.client.Connect(t.Context()))
	go r.client.Stay(t.Context(), time.Second)
	site.Check(r.call(transport.OpHello, transport.Hello{Instance: r.client.Instance()}, nil))
	r.conn, err = r.login.Dial(t.Context(), r.login.Masters[0], nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { r.denied <- err }))
	site.Check(err)
	t.Cleanup(r.conn.Close)
	return r
}

func (r *rogue) call(operation transport.Operation, request, reply any) error {
	return r.client.Call(context.Background(), operation, request, reply)
}

func (r *rogue) expectDenial(what string) {
	r.T.Helper()
	select {
	case err := <-r.denied:
		r.Expect(rig.Result{Stdout: err.Error()}, 0, "Permissions Violation")
	case <-time.After(time.Minute):
		r.T.Fatalf("%s was allowed", what)
	}
}

func TestRogueCannotReachOthersSubjects(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	victim := transport.Token("victim")
	for _, subject := range []string{">", "v1.down.*.>", "v1.down." + victim + ".>", "v1.up.>", "_INBOX.>", "$SYS.>"} {
		_, err := r.conn.SubscribeSync(subject)
		r.Check(err)
		r.expectDenial("subscribing to " + subject)
	}
	for _, subject := range []string{"v1.down." + victim + ".x.job", "v1.up." + victim + ".return", "v1.rollcall", "v1.gone." + victim + ".x.probe",
		"v1.masters.command", "$JS.API.STREAM.LIST", "$KV.keys." + victim, "jobs.head.1"} {
		r.Check(r.conn.Publish(subject, nil))
		r.expectDenial("publishing to " + subject)
	}
	r.login.ID = "bad\x1b[2Jname"
	if conn, err := r.login.Dial(t.Context(), r.login.Masters[0]); err == nil {
		conn.Close()
		t.Error("an id with control characters got in")
	}
}

func TestRogueCannotSteerAReply(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	own := "v1.down." + transport.Token("rogue")
	seen, err := r.conn.SubscribeSync(own + ".x.>")
	r.Check(err)
	rollCalls, err := r.conn.SubscribeSync("v1.rollcall")
	r.Check(err)
	question := transport.Marshal(transport.FilesRequest{})
	for _, reply := range []string{own + ".x.job", "v1.rollcall", own + ".x.reply.1"} {
		r.Check(r.conn.PublishRequest("v1.up."+transport.Token("rogue")+".envs", reply, question))
	}
	first, err := seen.NextMsg(time.Minute)
	r.Check(err)
	r.AwaitUp("victim")
	more, _, _ := seen.Pending()
	broadcast, _, _ := rollCalls.Pending()
	if !strings.HasSuffix(first.Subject, ".reply.1") || more+broadcast > 0 {
		t.Errorf("the master answered outside the inbox: first on %s, then %d more", first.Subject, more+broadcast)
	}
}

func TestRogueCannotReadSecrets(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	grains, _ := value.Encode(value.DictOf("id", "victim"))
	var pillar transport.PillarReply
	r.Check(r.call(transport.OpPillar, transport.PillarRequest{Grains: grains}, &pillar))
	if bytes.Contains(pillar.Data, []byte("hunter2")) {
		t.Error("it got another minion's pillar")
	}
	paths := []string{"motd", "../outside", "x/../../outside", r.Path("outside"), ".git/config", "pillar/secret.sls", "link/master",
		"link/var/lib/natron/master/master.key", "link/../../outside"}
	var found []transport.File
	r.Check(r.call(transport.OpStat, transport.FilesRequest{Saltenv: "base", Paths: paths}, &found))
	for i, file := range found {
		err := r.call(transport.OpChunk, transport.ChunkRequest{Saltenv: "base", Path: paths[i]}, nil)
		if served := paths[i] == "motd"; file.Found != served || (err == nil) != served {
			t.Errorf("%s: found is %v, and reading gave %v", paths[i], file.Found, err)
		}
	}
	var listed []job.Entry
	r.Check(r.call(transport.OpList, transport.FilesRequest{Saltenv: "base", Paths: []string{""}}, &listed))
	if len(listed) != 1 {
		t.Errorf("the listing is %v", listed)
	}
}

func TestRogueCannotForgeOrPublish(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	jid := r.Async("victim", "cmd.run", gated(r.Site, "victim"))
	forged := transport.OutcomeOf(job.Outcome{Status: job.Succeeded, Value: "forged"})
	var granted transport.Granted
	if r.call(transport.OpReturn, transport.Return{JID: jid, Outcome: forged}, nil) == nil ||
		r.call(transport.OpClaim, transport.Claim{JID: jid, Instance: r.client.Instance()}, &granted) != nil || granted.Job != nil {
		t.Error("it took part in another minion's job")
	}
	request, _ := value.Encode(value.DictOf("tgt", "victim", "fun", "test.ping"))
	if r.call("publish", nil, nil) == nil || r.call(transport.OpAsk, transport.Ask{Service: "publish.publish", Nonce: "1", Request: request}, nil) == nil {
		t.Error("it published a job")
	}
	r.Write("go", "")
	r.AwaitStatuses(jid, "victim=succeeded")
	r.Expect(r.Run("salt-run", "jobs.lookup_jid", jid, "--out=txt"), 0, "victim: finished")
}

// A minion forgets the posted returns that the master does not name.
func TestOnlyAStoredReturnIsSettled(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	posted, withheld := r.Async("-t", "600", "rogue", "test.ping"), r.Async("-t", "600", "rogue", "test.ping")
	others := r.Async("victim", "cmd.run", gated(r.Site, "victim"))
	r.client.Tell(transport.OpReturn, transport.Return{JID: posted, Outcome: transport.OutcomeOf(job.Outcome{Status: job.Succeeded, Value: "kept"})})
	var awaited transport.Posted
	r.Check(r.call(transport.OpSettle, transport.Posted{JIDs: []string{posted, withheld, others}}, &awaited))
	if !slices.Equal(awaited.JIDs, []string{withheld}) {
		t.Errorf("the master waits for %v, not for %s alone", awaited.JIDs, withheld)
	}
	r.Kill()
	r.Start()
	r.AwaitReady()
	r.Expect(r.Run("salt-run", "jobs.lookup_jid", posted, "--out=txt"), 0, "rogue: kept")
}

func TestRogueCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	const attack = "\x1b]0;title\x07\u009b2J"
	for _, format := range []string{"nested", "highstate", "txt", "yaml", "pprint", "table"} {
		command := inBackground(r.Daemon, "salt", "rogue", "test.ping", "--out="+format)
		order, err := transport.ParseJob(<-r.orders)
		r.Check(err)
		run := value.DictOf("a_|-"+attack+"_|-b_|-c", value.DictOf("result", true, "comment", attack, "changes", value.DictOf(attack, attack)))
		r.Check(r.call(transport.OpReturn, transport.Return{JID: order.JID, Outcome: transport.OutcomeOf(job.Outcome{Status: job.Succeeded, Value: run})}, nil))
		if printed := command().Stdout; strings.ContainsAny(printed, "\x1b\x07\u009b") || !strings.Contains(printed, "title") {
			t.Errorf("%s printed %q", format, printed)
		}
	}
}

func TestRogueCannotExhaustMemory(t *testing.T) {
	t.Parallel()
	r := newRogue(t)
	before := r.Memory()
	nested := append(bytes.Repeat([]byte{8, 0xff, 0x7f}, 100_000), make([]byte, 200_000)...) // lists that claim 16,383 items each
	requests := map[transport.Operation]any{
		transport.OpPillar: transport.PillarRequest{Grains: nested},
		transport.OpPart:   transport.Part{JID: "20250101000000000000", Data: make([]byte, transport.PartSize)},
		transport.OpStat:   transport.FilesRequest{Paths: make([]string, 900_000)},
		transport.OpAsk:    transport.Ask{Service: "event.send", Request: nested},
	}
	for operation, request := range requests {
		data := transport.Marshal(request)
		for range 250 {
			r.Check(r.conn.Publish("v1.up."+transport.Token("rogue")+"."+string(operation), data))
		}
	}
	r.Check(r.conn.FlushTimeout(time.Minute))
	r.AwaitUp("victim")
	if grown := r.Memory() - before; grown > 300<<10 && !rig.Raced() {
		t.Errorf("600 MB of bad requests grew the master by %d MiB", grown>>10)
	}
	for opened := 0; ; opened++ {
		conn, err := r.login.Dial(t.Context(), r.login.Masters[0])
		if err != nil {
			break
		} else if t.Cleanup(conn.Close); opened > 100 {
			t.Fatal("one key may open any number of connections")
		}
	}
}
