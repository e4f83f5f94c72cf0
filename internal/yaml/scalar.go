package yaml

import (
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	syntax "go.yaml.in/yaml/v4"

	"natron/internal/value"
)

// maxNumberLength is Python's limit on digits. It keeps conversion, which is quadratic, quick.
const maxNumberLength = 4300

// The forms of numbers in YAML 1.1.
var (
	intForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(?:0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(?::[0-5]?[0-9])*)$`)
	})
	floatForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:[-+]?[0-9][0-9_]*\.|\.[0-9])[0-9_]*(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*)$`)
	})
)

func scalar(node *syntax.Node) (value.Value, error) {
	const quoted = syntax.SingleQuotedStyle | syntax.DoubleQuotedStyle | syntax.LiteralStyle | syntax.FoldedStyle
	switch {
	case explicitTag(node) != "":
		return tagged(node)
	case node.Style&quoted != 0:
		return node.Value, nil
	}
	return resolve(node.Value), nil
}

func tagged(node *syntax.Node) (value.Value, error) {
	switch node.Tag {
	case "!!str", "!!python/unicode", "!!timestamp":
		return node.Value, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		if truth, ok := resolve(strings.ToLower(node.Value)).(bool); ok {
			return truth, nil
		}
	case "!!int":
		if number, ok := parseInt(node.Value); ok {
			return number, nil
		}
	case "!!float":
		if number, ok := resolve(node.Value).(float64); ok {
			return number, nil
		}
		if number, ok := parseFloat(node.Value); ok {
			return number, nil
		}
	case "!!binary":
		if raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), "")); err == nil {
			return value.Bytes(raw), nil
		}
	default:
		return nil, unknownTag(node)
	}
	return nil, failAt(node, "the value is not a valid %s", node.Tag)
}

// resolve returns what text means as an unquoted scalar.
func resolve(text string) value.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	if c := text[0]; c >= '0' && c <= '9' || c == '-' || c == '+' || c == '.' {
		if number, ok := resolveNumber(text); ok {
			return number
		}
	}
	return text
}

func resolveNumber(text string) (value.Value, bool) {
	if len(text) > maxNumberLength {
		return nil, false
	}
	if text[0] > '0' && strings.Trim(text, "0123456789") == "" {
		return parseInt(text)
	}
	switch strings.Count(text, ".") {
	case 0:
		if intForm().MatchString(text) {
			return parseInt(text)
		}
	case 1:
		if floatForm().MatchString(text) {
			return parseFloat(text)
		}
	}
	return nil, false
}

// parseInt reads a leading zero as Salt does: 0644 is 644, though -0644 stays octal.
func parseInt(text string) (value.Value, bool) {
	if small, err := strconv.Atoi(text); err == nil && text[0] != '-' && text[0] != '+' {
		return small, true
	}
	text = strings.ReplaceAll(text, "_", "")
	if text == "" || len(text) > maxNumberLength {
		return nil, false
	}
	base := 0
	if text[0] == '0' && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		base = 10
	}
	parts := strings.Split(text, ":")
	number, ok := new(big.Int).SetString(parts[0], base)
	if !ok {
		return nil, false
	}
	for _, part := range parts[1:] {
		digit, err := strconv.Atoi(part)
		if err != nil {
			return nil, false
		}
		number.Mul(number, big.NewInt(60)).Add(number, big.NewInt(int64(digit*number.Sign())))
	}
	return value.Int(number), true
}

func parseFloat(text string) (value.Value, bool) {
	text, negative := strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	number := 0.0
	for part := range strings.SplitSeq(text, ":") {
		digit, err := strconv.ParseFloat(part, 64)
		if err != nil && !math.IsInf(digit, 0) {
			return nil, false
		}
		number = number*60 + digit
	}
	if negative {
		number = -number
	}
	return number, true
}
