package args

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"natron/internal/value"
)

// Call holds the arguments of one call.
type Call struct {
	Positional []value.Value
	Keywords   *value.Dict // may be nil
}

// Of returns a call with only positional arguments.
func Of(positional ...value.Value) Call { return Call{Positional: positional} }

// With returns the call with more keywords, given as alternating names and values.
func (c Call) With(pairs ...value.Value) Call {
	c.Keywords = c.Keywords.Copy()
	c.Keywords.Update(value.DictOf(pairs...))
	return c
}

// Decode fills the struct that into points to. It returns the keywords that the struct has no
// place for, as what they mean is the caller's policy.
func (s *Spec) Decode(call Call, into any) (unknown []string, err error) {
	target := reflect.ValueOf(into).Elem()
	given := make([]bool, len(s.Params))
	for i := range s.Params {
		if param := &s.Params[i]; param.defaultValue != nil {
			if err := param.set(target, param.defaultValue); err != nil {
				return nil, err
			}
		}
	}
	if err := s.decodePositional(call.Positional, target, given); err != nil {
		return nil, err
	}
	var extra *value.Dict
	if s.extra != nil {
		extra = &value.Dict{}
		target.FieldByIndex(s.extra).Set(reflect.ValueOf(extra))
	}
	for name, v := range call.Keywords.Named() {
		i, known := s.byName[name]
		switch {
		case !known && extra != nil:
			extra.Set(name, v)
		case !known:
			unknown = append(unknown, name)
		case given[i] && s.Params[i].Required:
			return nil, fmt.Errorf("argument '%s' is given twice", name)
		case s.Params[i].Unsupported && value.Truth(v):
			return nil, fmt.Errorf("argument '%s' is not supported by Natron", name)
		default:
			given[i] = true
			if err := s.Params[i].set(target, v); err != nil {
				return nil, err
			}
		}
	}
	for i := range s.Params {
		if s.Params[i].Required && !given[i] {
			return unknown, fmt.Errorf("argument '%s' is required", s.Params[i].Names[0])
		}
	}
	return unknown, nil
}

// DecodeAll is Decode for a caller to whom an unknown keyword is an error.
func (s *Spec) DecodeAll(call Call, into any) error {
	unknown, err := s.Decode(call, into)
	errs := []error{err}
	for _, name := range unknown {
		errs = append(errs, UnknownError(name, s.Names()))
	}
	return errors.Join(errs...)
}

func (s *Spec) decodePositional(values []value.Value, target reflect.Value, given []bool) error {
	for n, v := range values {
		if n == len(s.positional) {
			if s.rest == nil {
				return fmt.Errorf("at most %d positional arguments are taken, but %d were given", n, len(values))
			}
			return assign(target.FieldByIndex(s.rest), value.ListOf(values[n:]...))
		}
		given[s.positional[n]] = true
		if err := s.Params[s.positional[n]].set(target, v); err != nil {
			return err
		}
	}
	return nil
}

func (p *Param) set(target reflect.Value, v value.Value) error {
	if p.Unsupported && value.Truth(v) {
		return fmt.Errorf("argument '%s' is not supported by Natron", p.Names[0])
	}
	if p.Unsupported || p.Ignored {
		return nil
	}
	if err := assign(target.FieldByIndex(p.index), v); err != nil {
		return fmt.Errorf("argument '%s': %w", p.Names[0], err)
	}
	return nil
}

// Convert stores v in the variable that into points to, by the rules for a field.
func Convert(v value.Value, into any) error { return assign(reflect.ValueOf(into).Elem(), v) }

func assign(field reflect.Value, v value.Value) (err error) {
	switch target := field.Addr().Interface().(type) {
	case *Optional:
		*target = Optional{Value: v, Given: true}
		return nil
	case *value.Value:
		*target = v
		return nil
	case *bool:
		*target, err = toBool(v)
		return err
	}
	if v == nil {
		return nil
	}
	switch target := field.Addr().Interface().(type) {
	case Unmarshaler:
		return target.UnmarshalArg(v)
	case **value.Dict:
		*target, err = toDict(v)
	case **value.List:
		*target = value.ListFrom(value.Listed(v))
	case *int:
		*target, err = toInt(v)
	case *float64:
		*target, err = toFloat(v)
	default:
		return assignByKind(field, v)
	}
	return err
}

func assignByKind(field reflect.Value, v value.Value) error {
	switch field.Kind() {
	case reflect.String:
		text, err := toText(v)
		field.SetString(text)
		return err
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), v)
	case reflect.Slice:
		items := value.Listed(v)
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(field.Index(i), item); err != nil {
				return err
			}
		}
		return nil
	default:
		return errors.New("its type cannot be decoded")
	}
}

func mismatch(want string, v value.Value) error {
	return fmt.Errorf("expected %s, not a %s", want, value.TypeName(v))
}

func toText(v value.Value) (string, error) {
	switch v := v.(type) {
	case value.Bytes:
		return string(v), nil
	case *value.Dict, *value.List, value.Tuple, *value.Set:
		return "", mismatch("text", v)
	}
	return value.Str(v), nil
}

// toBool is ParseBool, except that text which is not a word, such as a path, is true, as in Python.
// Formulas rely on that.
func toBool(v value.Value) (bool, error) {
	flag, err := ParseBool(v)
	if err != nil && strings.ContainsFunc(value.Str(v), func(r rune) bool { return !unicode.IsLetter(r) }) {
		return true, nil
	}
	return flag, err
}

// ParseBool reads 'False' as false, where Python would take any text for true, and refuses other words.
func ParseBool(v value.Value) (bool, error) {
	text, ok := v.(string)
	if !ok {
		return value.Truth(v), nil
	}
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "none", "":
		return false, nil
	}
	return false, fmt.Errorf("expected True or False, not %s", value.Repr(text))
}

func toInt(v value.Value) (int, error) {
	if whole, ok := v.(int); ok {
		return whole, nil
	}
	number, err := toFloat(v)
	if err == nil && number != float64(int(number)) {
		err = fmt.Errorf("expected a whole number, not %s", value.Repr(v))
	}
	return int(number), err
}

func toFloat(v value.Value) (float64, error) {
	if number, ok := value.Float(v); ok {
		return number, nil
	}
	text, ok := v.(string)
	if !ok {
		return 0, mismatch("a number", v)
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("expected a number, not %s", value.Repr(text))
	}
	return number, nil
}

// toDict also takes Salt's other spelling of a mapping: a list of dicts.
func toDict(v value.Value) (*value.Dict, error) {
	if d, ok := v.(*value.Dict); ok {
		return d, nil
	}
	items, ok := value.Items(v)
	if !ok && value.Truth(v) {
		return nil, mismatch("a dict", v)
	}
	merged := &value.Dict{}
	for _, item := range items {
		d, ok := item.(*value.Dict)
		if !ok {
			return nil, mismatch("a dict", v)
		}
		merged.Update(d)
	}
	return merged, nil
}
