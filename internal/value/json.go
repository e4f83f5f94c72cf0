package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONOptions are those of Python's json.dumps. The zero value gives one line, with Unicode kept.
type JSONOptions struct {
	Multiline bool   // one item to a line
	Indent    string // one level's indent, if Multiline
	SortKeys  bool
	ASCII     bool   // escape everything outside ASCII
	ItemSep   string // default ", ", or "," if Multiline
	KeySep    string // default ": "
}

// JSON returns the bytes that Python's json.dumps gives for v.
func JSON(v Value, options JSONOptions) (string, error) {
	if options.ItemSep == "" {
		options.ItemSep = ", "
		if options.Multiline {
			options.ItemSep = ","
		}
	}
	if options.KeySep == "" {
		options.KeySep = ": "
	}
	w := jsonWriter{options: options}
	err := w.write(v, 0)
	return w.String(), err
}

type jsonWriter struct {
	strings.Builder
	options JSONOptions
}

func (w *jsonWriter) write(v Value, depth int) error {
	w.Grow(64) // doubles the buffer, where appending would copy a large one every quarter
	if depth > MaxDepth {
		return ErrTooDeep
	}
	if w.Len() > MaxEncodedSize {
		return ErrTooLarge
	}
	if items, ok := Items(v); ok {
		return w.container('[', ']', len(items), depth, func(i int) error { return w.write(items[i], depth+1) })
	}
	switch v := v.(type) {
	case *Dict:
		return w.dict(v, depth)
	case nil, bool, int, *big.Int, float64:
		w.WriteString(jsonScalar(v))
	default:
		w.quote(jsonScalar(v))
	}
	return nil
}

func (w *jsonWriter) dict(d *Dict, depth int) error {
	keys := d.Keys()
	if w.options.SortKeys {
		keys = d.SortedKeys()
	}
	return w.container('{', '}', len(keys), depth, func(i int) error {
		w.quote(jsonScalar(keys[i]))
		w.WriteString(w.options.KeySep)
		v, _ := d.Lookup(keys[i])
		return w.write(v, depth+1)
	})
}

func (w *jsonWriter) container(opening, closing byte, count, depth int, item func(int) error) error {
	w.WriteByte(opening)
	for i := range count {
		if i > 0 {
			w.WriteString(w.options.ItemSep)
		}
		w.newline(depth + 1)
		if err := item(i); err != nil {
			return err
		}
	}
	if count > 0 {
		w.newline(depth)
	}
	w.WriteByte(closing)
	return nil
}

func (w *jsonWriter) newline(depth int) {
	if w.options.Multiline {
		w.WriteByte('\n')
		for range depth {
			w.WriteString(w.options.Indent)
		}
	}
}

func jsonScalar(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case Bytes:
		return string(v)
	case float64:
		if math.IsNaN(v) {
			return "NaN"
		}
		return strings.Replace(FormatFloat(v), "inf", "Infinity", 1)
	}
	return Str(v)
}

func (w *jsonWriter) quote(text string) {
	const special, escapes = "\"\\\n\r\t\b\f", `"\nrtbf`
	w.Grow(len(text) + len(text)/8)
	w.WriteByte('"')
	for {
		plain := 0
		for plain < len(text) && text[plain]-' ' <= '~'-' ' && text[plain] != '"' && text[plain] != '\\' {
			plain++
		}
		if w.WriteString(text[:plain]); plain == len(text) {
			break
		}
		r, size := utf8.DecodeRuneInString(text[plain:])
		text = text[plain+size:]
		if i := strings.IndexRune(special, r); i >= 0 {
			w.WriteByte('\\')
			w.WriteByte(escapes[i])
		} else if r >= ' ' && !w.options.ASCII {
			w.WriteRune(r)
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(w, `\u%04x`, unit)
			}
		}
	}
	w.WriteByte('"')
}

// JSONError is a fault in JSON text.
type JSONError struct {
	Line int
	Err  error
}

func (e *JSONError) Error() string { return fmt.Sprintf("invalid JSON on line %d: %v", e.Line, e.Err) }
func (e *JSONError) Unwrap() error { return e.Err }

// ParseJSON reads one JSON document, keeping the order of keys. Its errors are *JSONError.
func ParseJSON(text []byte) (Value, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if !utf8.Valid(text) {
		return nil, &JSONError{Line: 1, Err: errors.New("the text is not UTF-8")}
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	v, err := parseJSON(tokens, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	} else if err == nil {
		if _, end := tokens.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("extra data after the document")
		}
	}
	if err != nil {
		rest := bytes.TrimLeft(text[tokens.InputOffset():], " \t\r\n")
		return nil, &JSONError{Line: 1 + bytes.Count(text[:len(text)-len(rest)], []byte("\n")), Err: err}
	}
	return v, nil
}

func parseJSON(tokens *json.Decoder, depth int) (Value, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		if whole, ok := new(big.Int).SetString(string(token), 10); ok {
			return Int(whole), nil
		}
		return token.Float64()
	case json.Delim:
		var items []Value
		for tokens.More() {
			item, err := parseJSON(tokens, depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if _, err := tokens.Token(); err != nil {
			return nil, err
		}
		if token == '{' {
			return DictOf(items...), nil
		}
		return ListOf(items...), nil
	}
	return token, nil
}
