// Package transport is how the programs talk: the embedded NATS server, identities, subjects and
// messages between a master and its minions, and the local socket that operators use.
package transport

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Every subject starts with the wire's version. A minion may publish only below up.ID, and
// subscribe only below down.ID and to the roll call, so the subject proves who is speaking.
const (
	upPrefix   = "v1.up."   // v1.up.ID.OPERATION
	downPrefix = "v1.down." // v1.down.ID.INSTANCE.{job,probe,reply.N}
	gonePrefix = "v1.gone." // v1.gone.ID.INSTANCE.JID: where NATS says that nobody listened
	rollCall   = "v1.rollcall"

	orderJob   = "job"
	orderProbe = "probe"
	orderReply = "reply"
)

// MaxIDLength bounds a minion's id.
const MaxIDLength = 255

// CheckID refuses an id that could not be shown, named alone in a target or used as a file's name.
func CheckID(id string) error {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`/\,*?[`, r) }
	if id == "" || id == "." || id == ".." || len(id) > MaxIDLength || !utf8.ValidString(id) ||
		strings.ContainsFunc(id, unfit) || strings.TrimSpace(id) != id {
		return fmt.Errorf("%.80q is not a minion id: an id has 1 to %d bytes of printable text, and none of / \\ , * ? [", id, MaxIDLength)
	}
	return nil
}

// Token returns an id as one part of a subject or key, where dots and stars would have a meaning.
func Token(id string) string { return base64.RawURLEncoding.EncodeToString([]byte(id)) }

// IDOf is the reverse of Token.
func IDOf(token string) (string, bool) {
	id, err := base64.RawURLEncoding.Strict().DecodeString(token)
	return string(id), err == nil
}

func upSubject(id string, operation Operation) string {
	return upPrefix + Token(id) + "." + string(operation)
}

func downSubject(id, instance, kind string) string {
	return downPrefix + Token(id) + "." + instance + "." + kind
}

// isWord reports whether text that a peer chose is safe as one part of a subject.
func isWord(text string) bool {
	return text != "" && len(text) <= 64 && !strings.ContainsFunc(text, func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// isOwnInbox reports whether a reply subject leads back to the minion that chose it.
func isOwnInbox(token, reply string) bool {
	rest, ok := strings.CutPrefix(reply, downPrefix+token+".")
	instance, number, isReply := strings.Cut(rest, "."+orderReply+".")
	return ok && isReply && isWord(instance) && isWord(number)
}
