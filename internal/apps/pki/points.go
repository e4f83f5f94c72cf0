package pki

import (
	"cmp"
	"encoding/asn1"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/value"
)

// This file holds the extensions whose items have parts of their own: distribution points and policies.

const reasonFlags = "unused keyCompromise cACompromise affiliationChanged superseded cessationOfOperation certificateHold privilegeWithdrawn aACompromise"

// pointFields are a distribution point's items, by label.
type pointFields map[string][]string

func fieldsOf(items []string, known string) (pointFields, error) {
	fields := pointFields{}
	for _, item := range items {
		label, rest := cutLabel(item)
		if !slices.Contains(strings.Fields(known), label) {
			return nil, invalid(item)
		}
		fields[label] = append(fields[label], rest)
	}
	return fields, nil
}

// implicit encodes some items, if there are any, under a tag of the context in place of their own.
func implicit(tag int, items []string, encode func([]string) ([]byte, error)) ([]byte, error) {
	if items == nil {
		return nil, nil
	}
	der, err := encode(items)
	if err == nil {
		const context, constructed = 0x80, 0x20
		der[0] = context | der[0]&constructed | byte(tag)
	}
	return der, err
}

func (f pointFields) name() ([]byte, error) {
	full, fullErr := implicit(0, f["fullname"], sequenceOf(generalName))
	relative, err := implicit(1, f["relativename"], relativeName)
	switch {
	case full != nil && relative != nil:
		return nil, invalid("fullname with relativename")
	case full == nil && relative == nil:
		return nil, cmp.Or(fullErr, err)
	}
	return tagged(0, full, relative), cmp.Or(fullErr, err)
}

func relativeName(items []string) ([]byte, error) {
	parts, err := nameInExtension(value.ListFrom(strings.Split(strings.Join(items, "+"), "+")))
	if err != nil {
		return nil, err
	}
	return asn1.MarshalWithParams(parts, "set")
}

// distributionPoints takes names, each a point, and dicts that describe one.
func distributionPoints(given value.Value) func([]string) ([]byte, error) {
	return func([]string) ([]byte, error) {
		var points [][]string
		for _, entry := range value.Listed(given) {
			items, _ := cutCritical(itemsOf(entry))
			if d, ok := entry.(*value.Dict); ok && (d.Has("fullname") || d.Has("relativename") || d.Has("crlissuer")) {
				points = append(points, items)
				continue
			}
			for _, item := range items {
				points = append(points, []string{"fullname:" + strings.TrimPrefix(item, "fullname:")})
			}
		}
		return joined(points, distributionPoint)
	}
}

func distributionPoint(items []string) ([]byte, error) {
	fields, err := fieldsOf(items, "fullname reasons crlissuer") // Go reads no certificate with a relativename
	name, nameErr := fields.name()
	reasons, reasonErr := implicit(1, fields["reasons"], namedBits(reasonFlags))
	issuer, issuerErr := implicit(2, fields["crlissuer"], sequenceOf(generalName))
	return sequence(name, reasons, issuer), cmp.Or(err, nameErr, reasonErr, issuerErr)
}

func issuingPoint(items []string) ([]byte, error) {
	const byTag = "fullname onlyuser onlyCA onlysomereasons indirectCRL onlyAA"
	fields, err := fieldsOf(items, byTag+" relativename")
	name, nameErr := fields.name()
	reasons, reasonErr := implicit(3, fields["onlysomereasons"], namedBits(reasonFlags))
	parts := [6][]byte{0: name, 3: reasons}
	for tag, label := range strings.Fields(byTag) {
		if strings.EqualFold(strings.Join(fields[label], ""), "true") {
			parts[tag], _ = asn1.MarshalWithParams(true, "tag:"+strconv.Itoa(tag))
		}
	}
	return sequence(parts[:]...), cmp.Or(err, nameErr, reasonErr)
}

// certificatePolicies takes identifiers, or a dict of them and their qualifiers.
func certificatePolicies(given value.Value) func([]string) ([]byte, error) {
	return func(items []string) ([]byte, error) {
		byID, ok := given.(*value.Dict)
		if !ok {
			return sequenceOf(func(item string) ([]byte, error) {
				id, statement := cutLabel(item)
				return certificatePolicy(id, statement)
			})(items)
		}
		return joined(byID.Without("critical").Keys(), func(id value.Value) ([]byte, error) {
			qualifiers, _ := byID.Lookup(id)
			return certificatePolicy(value.Str(id), qualifiers)
		})
	}
}

func certificatePolicy(text string, qualifiers value.Value) ([]byte, error) {
	id, err := identifier(text, "")
	if err != nil || !value.Truth(qualifiers) {
		return sequence(id), err
	}
	all, err := joined(value.Listed(qualifiers), policyQualifier)
	return sequence(id, all), err
}

// policyQualifier takes the URL of a statement, or a dict that is a notice to the user.
func policyQualifier(given value.Value) ([]byte, error) {
	notice, isNotice := given.(*value.Dict)
	if !isNotice {
		kind, _ := identifier("1.3.6.1.5.5.7.2.1", "")
		address, err := ia5(value.Str(given), "")
		return sequence(kind, address), err
	} else if stray := notice.Without("organization", "noticeNumbers", "text"); stray.Len() > 0 {
		return nil, fmt.Errorf("a notice has no '%s'", value.Str(stray.Keys()[0]))
	}
	display := func(key string) []byte {
		der, _ := asn1.Marshal(asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(notice.Text(key))}) // A raw value cannot fail.
		return der
	}
	var reference, text []byte
	numbers, err := joined(value.Strings(notice.Get("noticeNumbers")), func(number string) ([]byte, error) { return integer(number, "") })
	if notice.Has("organization") {
		reference = sequence(display("organization"), numbers)
	}
	if notice.Has("text") {
		text = display("text")
	}
	kind, _ := identifier("1.3.6.1.5.5.7.2.2", "")
	return sequence(kind, sequence(reference, text)), err
}
