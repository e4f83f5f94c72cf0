package pki

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
)

// Subject is whom a certificate or a request names.
type Subject struct {
	Whole        value.Value `arg:"subject,keyword" doc:"The whole subject: RFC 4514 text, a list of such parts, or a dict."`
	Country      []string    `arg:"C|countryName,keyword" doc:"The subject's country."`
	Province     []string    `arg:"ST|SP|stateOrProvinceName,keyword" doc:"The subject's state or province."`
	Locality     []string    `arg:"L|localityName,keyword" doc:"The subject's town."`
	Street       []string    `arg:"STREET|streetAddress,keyword" doc:"The subject's street."`
	Organization []string    `arg:"O|organizationName,keyword" doc:"The subject's organization."`
	Unit         []string    `arg:"OU|organizationUnitName|organizationalUnitName,keyword" doc:"The subject's unit."`
	CommonName   []string    `arg:"CN|commonName,keyword" doc:"The subject's common name."`
	Email        []string    `arg:"Email|MAIL|emailAddress,keyword" doc:"The subject's e-mail address."`
	Surname      []string    `arg:"SN|surname,keyword" doc:"The subject's surname."`
	GivenName    []string    `arg:"GN|givenName,keyword" doc:"The subject's given name."`
	UserID       []string    `arg:"UID,keyword" doc:"The subject's user id."`
	Serial       []string    `arg:"SERIALNUMBER|serialNumber,keyword" doc:"The subject's own serial number."`
}

type oid = asn1.ObjectIdentifier

type attribute struct {
	name  string
	id    oid
	texts []string
}

// attributes returns the parts of the subject, in the order in which a name has them.
func (s Subject) attributes() []attribute {
	return []attribute{
		{"C", oid{2, 5, 4, 6}, s.Country}, {"ST", oid{2, 5, 4, 8}, s.Province}, {"L", oid{2, 5, 4, 7}, s.Locality},
		{"STREET", oid{2, 5, 4, 9}, s.Street}, {"O", oid{2, 5, 4, 10}, s.Organization}, {"OU", oid{2, 5, 4, 11}, s.Unit},
		{"CN", oid{2, 5, 4, 3}, s.CommonName}, {"Email", oid{1, 2, 840, 113549, 1, 9, 1}, s.Email},
		{"SN", oid{2, 5, 4, 4}, s.Surname}, {"GN", oid{2, 5, 4, 42}, s.GivenName},
		{"UID", oid{0, 9, 2342, 19200300, 100, 1, 1}, s.UserID}, {"SERIALNUMBER", oid{2, 5, 4, 5}, s.Serial},
		{"DC", oid{0, 9, 2342, 19200300, 100, 1, 25}, nil},
	}
}

func (a attribute) with(text string) pkix.AttributeTypeAndValue {
	if a.name == "Email" || a.name == "DC" {
		return pkix.AttributeTypeAndValue{Type: a.id, Value: asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte(text)}}
	}
	return pkix.AttributeTypeAndValue{Type: a.id, Value: text}
}

// encode returns the name in DER. It starts from Whole, or else from what a request names, and each
// part that is given replaces the same part of that.
func (s Subject) encode(requested []pkix.AttributeTypeAndValue) (der []byte, err error) {
	parts := slices.Clone(requested)
	for i, part := range parts {
		parts[i] = attributeOf(part.Type).with(fmt.Sprint(part.Value))
	}
	if s.Whole != nil {
		if parts, err = parseName(s.Whole); err != nil {
			return nil, err
		}
	}
	for _, a := range s.attributes() {
		if len(a.texts) > 0 {
			parts = slices.DeleteFunc(parts, func(part pkix.AttributeTypeAndValue) bool { return part.Type.Equal(a.id) })
		}
		for _, text := range a.texts {
			if text != "" {
				parts = append(parts, a.with(text))
			}
		}
	}
	return asn1.Marshal(pkix.Name{ExtraNames: parts}.ToRDNSequence())
}

func attributeOf(id oid) attribute {
	for _, a := range (Subject{}).attributes() {
		if a.id.Equal(id) {
			return a
		}
	}
	return attribute{name: id.String(), id: id}
}

// parseName reads the argument subject.
func parseName(whole value.Value) (parts []pkix.AttributeTypeAndValue, err error) {
	var texts []string
	switch whole := whole.(type) {
	case *value.Dict:
		for _, a := range (Subject{}).attributes() {
			if whole.Has(a.name) {
				texts = append(texts, a.name+"="+whole.Text(a.name))
			}
		}
		for name := range whole.Without(attributeNames()...).Named() {
			texts = append(texts, name+"="+whole.Text(name))
		}
	case string:
		texts = splitUnescaped(whole)
		slices.Reverse(texts) // RFC 4514 starts with the last part.
	default:
		texts = value.Strings(whole)
	}
	for _, text := range texts {
		name, content, found := strings.Cut(strings.TrimSpace(text), "=")
		if strings.EqualFold(name, "MAIL") || name == "emailAddress" {
			name = "Email"
		}
		i := slices.Index(attributeNames(), name)
		if i < 0 || !found {
			return nil, fmt.Errorf("'%s' is not a valid part of a subject", text)
		}
		parts = append(parts, Subject{}.attributes()[i].with(content))
	}
	return parts, nil
}

func attributeNames() (names []string) {
	for _, a := range (Subject{}).attributes() {
		names = append(names, a.name)
	}
	return names
}

// splitUnescaped cuts text at the commas that no backslash protects.
func splitUnescaped(text string) []string {
	parts, escaped := []string{""}, false
	for _, r := range text {
		if !escaped && r == ',' {
			parts = append(parts, "")
		} else if escaped = !escaped && r == '\\'; !escaped {
			parts[len(parts)-1] += string(r)
		}
	}
	return parts
}

// sameName compares names without regard to the order and the encoding of their parts, in which
// each maker of certificates has its own habits.
func sameName(a, b pkix.Name) bool {
	sorted := func(name pkix.Name) (parts []string) {
		for _, part := range name.Names {
			parts = append(parts, fmt.Sprint(part))
		}
		slices.Sort(parts)
		return parts
	}
	return slices.Equal(sorted(a), sorted(b))
}

func decodeName(der []byte) (name pkix.Name) {
	var sequence pkix.RDNSequence
	_, _ = asn1.Unmarshal(der, &sequence) // It comes from encode.
	name.FillFromRDNSequence(&sequence)
	return name
}
