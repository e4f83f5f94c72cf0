package pki

import (
	"cmp"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"natron/internal/value"
)

// This file turns the items of each extension into DER, after RFC 5280.

const keyUsages = "digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign encipherOnly decipherOnly"

func invalid(item string) error { return fmt.Errorf("'%s' is not valid", item) }

func compound(class, tag int, parts ...[]byte) []byte {
	der, _ := asn1.Marshal(asn1.RawValue{Class: class, Tag: tag, IsCompound: true, Bytes: slices.Concat(parts...)}) // A raw value cannot fail.
	return der
}

func sequence(parts ...[]byte) []byte {
	return compound(asn1.ClassUniversal, asn1.TagSequence, parts...)
}

func tagged(tag int, parts ...[]byte) []byte {
	return compound(asn1.ClassContextSpecific, tag, parts...)
}

func sequenceOf(encode func(item string) ([]byte, error)) func([]string) ([]byte, error) {
	return func(items []string) ([]byte, error) { return joined(items, encode) }
}

func joined[T any](items []T, encode func(T) ([]byte, error)) ([]byte, error) {
	var content []byte
	for _, item := range items {
		der, err := encode(item)
		if err != nil {
			return nil, err
		}
		content = append(content, der...)
	}
	return sequence(content), nil
}

func integer(text, params string) ([]byte, error) {
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || number < 0 {
		return nil, invalid(text)
	}
	return asn1.MarshalWithParams(number, params)
}

func loneInteger(items []string) ([]byte, error) { return integer(strings.Join(items, ","), "") }

func ia5(text, params string) ([]byte, error) {
	der, err := asn1.MarshalWithParams(text, "ia5,"+params)
	if err != nil {
		return nil, fmt.Errorf("'%s' is not ASCII", text)
	}
	return der, nil
}

func identifier(text, params string) ([]byte, error) {
	var id oid
	for part := range strings.SplitSeq(text, ".") {
		number, err := strconv.Atoi(part)
		if err != nil || number < 0 {
			return nil, invalid(text)
		}
		id = append(id, number)
	}
	return asn1.MarshalWithParams(id, params)
}

func namedBits(names string) func([]string) ([]byte, error) {
	return func(items []string) ([]byte, error) {
		bits := asn1.BitString{Bytes: make([]byte, 2)}
		for _, item := range items {
			bit := slices.Index(strings.Fields(names), item)
			if bit < 0 {
				return nil, invalid(item)
			}
			bits.Bytes[bit/8] |= 0x80 >> (bit % 8)
			bits.BitLength = max(bits.BitLength, bit+1)
		}
		bits.Bytes = bits.Bytes[:(bits.BitLength+7)/8]
		return asn1.Marshal(bits)
	}
}

func basicConstraints(items []string) (der []byte, err error) {
	var authority, length []byte
	for _, item := range items {
		switch key, setting, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(item, " ", "")), ":"); {
		case key == "ca" && setting == "true":
			authority, err = asn1.Marshal(true)
		case key == "pathlen":
			length, err = integer(setting, "")
		case key != "ca" || setting != "false":
			err = invalid(item)
		}
		if err != nil {
			return nil, err
		}
	}
	return sequence(authority, length), nil
}

type namedPurpose struct{ name, title, id string }

func purposes() []namedPurpose {
	return []namedPurpose{
		{"serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"}, {"clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"},
		{"codeSigning", "Code Signing", "1.3.6.1.5.5.7.3.3"}, {"emailProtection", "E-mail Protection", "1.3.6.1.5.5.7.3.4"},
		{"timeStamping", "Time Stamping", "1.3.6.1.5.5.7.3.8"}, {"OCSPSigning", "OCSP Signing", "1.3.6.1.5.5.7.3.9"},
		{"ipsecIKE", "ipsec Internet Key Exchange", "1.3.6.1.5.5.7.3.17"}, {"msSmartcardLogin", "Microsoft Smartcard Login", "1.3.6.1.4.1.311.20.2.2"},
		{"pkInitKDC", "Signing KDC Response", "1.3.6.1.5.2.3.5"}, {"msCodeInd", "Microsoft Individual Code Signing", "1.3.6.1.4.1.311.2.1.21"},
		{"msCodeCom", "Microsoft Commercial Code Signing", "1.3.6.1.4.1.311.2.1.22"}, {"msCTLSign", "Microsoft Trust List Signing", "1.3.6.1.4.1.311.10.3.1"},
		{"msEFS", "Microsoft Encrypted File System", "1.3.6.1.4.1.311.10.3.4"},
	}
}

func purpose(item string) ([]byte, error) {
	for _, known := range purposes() {
		if item == known.name || item == known.title {
			item = known.id
		}
	}
	return identifier(item, "")
}

// The tags of a GeneralName.
const emailTag, dnsTag, uriTag, addressTag = 1, 2, 6, 7

func generalName(item string) ([]byte, error) {
	kind, name, _ := strings.Cut(item, ":")
	kind, name = strings.ToUpper(strings.TrimSpace(kind)), strings.TrimSpace(name)
	if tag, isText := map[string]int{"EMAIL": emailTag, "DNS": dnsTag, "URI": uriTag}[kind]; isText && name != "" && name != "copy" {
		return ia5(name, "tag:"+strconv.Itoa(tag))
	} else if kind == "DIRNAME" {
		return directoryName(name)
	} else if kind == "RID" {
		return identifier(name, "tag:8")
	} else if address := addressBytes(name); address != nil && (kind == "IP" || kind == "IP ADDRESS") {
		return asn1.MarshalWithParams(address, "tag:"+strconv.Itoa(addressTag))
	}
	return nil, invalid(item)
}

func directoryName(text string) ([]byte, error) {
	parts, err := nameInExtension(text)
	if err != nil {
		return nil, err
	}
	der, err := asn1.Marshal(pkix.Name{ExtraNames: parts}.ToRDNSequence())
	return tagged(4, der), err
}

// nameInExtension spells a name's parts as OpenSSL does, as extensions are compared by their bytes.
func nameInExtension(whole value.Value) ([]pkix.AttributeTypeAndValue, error) {
	parts, err := parseName(whole)
	for i, part := range parts {
		if text, ok := part.Value.(string); ok && !slices.Contains([]string{"C", "SERIALNUMBER"}, attributeOf(part.Type).name) {
			parts[i].Value = asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(text)}
		}
	}
	return parts, err
}

// addressBytes returns an address, followed by its mask if it has one, or nil.
func addressBytes(text string) []byte {
	if _, network, err := net.ParseCIDR(text); err == nil {
		return slices.Concat([]byte(network.IP), network.Mask)
	}
	var both []byte
	for _, part := range strings.SplitN(text, "/", 2) {
		address, err := netip.ParseAddr(part)
		if err != nil {
			return nil
		}
		both = append(both, address.AsSlice()...)
	}
	return both
}

// cutLabel cuts "label;name", or "label:name" as a dict gives it.
func cutLabel(item string) (label, rest string) {
	if at := strings.IndexAny(item, ";:"); at >= 0 {
		return strings.TrimSpace(item[:at]), item[at+1:]
	}
	return item, ""
}

func accessDescription(item string) ([]byte, error) {
	label, location := cutLabel(item)
	method, unknown := identifier(cmp.Or(map[string]string{"OCSP": "1.3.6.1.5.5.7.48.1", "caIssuers": "1.3.6.1.5.5.7.48.2"}[label], label), "")
	name, err := generalName(location)
	return sequence(method, name), cmp.Or(unknown, err)
}

func policyConstraints(items []string) (der []byte, err error) {
	var limits [2][]byte
	for _, item := range items {
		label, number := cutLabel(item)
		tag := slices.Index([]string{"requireExplicitPolicy", "inhibitPolicyMapping"}, label)
		if tag < 0 {
			return nil, invalid(item)
		} else if limits[tag], err = integer(number, "tag:"+strconv.Itoa(tag)); err != nil {
			return nil, err
		}
	}
	return sequence(limits[:]...), nil
}

func nameConstraints(items []string) ([]byte, error) {
	var subtrees [2][]byte
	for _, item := range items {
		label, base := cutLabel(item)
		tag := slices.Index([]string{"permitted", "excluded"}, label)
		name, err := generalName(base)
		if tag < 0 || err != nil {
			return nil, invalid(item)
		}
		subtrees[tag] = append(subtrees[tag], sequence(name)...)
	}
	for tag, content := range subtrees {
		if content != nil {
			subtrees[tag] = tagged(tag, content)
		}
	}
	return sequence(subtrees[:]...), nil
}

func tlsFeature(item string) ([]byte, error) {
	return integer(cmp.Or(map[string]string{"status_request": "5", "status_request_v2": "17"}[item], item), "")
}
