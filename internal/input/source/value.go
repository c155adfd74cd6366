package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	yaml2 "go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// decoded is a chunk's value as the server would get it from kubectl.
type decoded struct {
	value     any
	keysClash bool // some key may have replaced another
	trailing  bool // text follows the value, and kubectl ignores it
}

func decodeText(text []byte, isJSON bool) (decoded, error) {
	if isJSON {
		return decodeJSON(text)
	}
	return decodeYAML(text)
}

// DecodeObject returns the object in a YAML text, or nil if there is none, or anything to report.
func DecodeObject(text []byte) map[string]any {
	d, err := decodeYAML(text)
	if err != nil || d.keysClash || d.trailing {
		return nil
	}
	object, _ := d.value.(map[string]any)
	return object
}

func decodeJSON(text []byte) (decoded, error) {
	var d decoded
	duplicates, err := kjson.UnmarshalStrict(text, &d.value, kjson.DisallowDuplicateFields)
	if err != nil {
		return d, err
	}
	d.keysClash = len(duplicates) > 0
	d.value, err = d.toJSON(d.value)
	return d, err
}

// decodeYAML uses kubectl's parser, which reads YAML 1.1.
func decodeYAML(text []byte) (decoded, error) {
	var d decoded
	decoder := yaml2.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(true) // only to learn of duplicate keys without a second parse
	err := decoder.Decode(&d.value)
	_, d.keysClash = errors.AsType[*yaml2.TypeError](err)
	if d.keysClash {
		d.value = nil
		err = yaml2.Unmarshal(text, &d.value)
	}
	if errors.Is(err, io.EOF) {
		return d, nil
	}
	if err != nil {
		return d, err
	}
	var next any
	err = decoder.Decode(&next)
	d.trailing = next != nil || err != nil && !errors.Is(err, io.EOF)
	d.value, err = d.toJSON(d.value)
	return d, err
}

// A valueError is about something that YAML can say and JSON cannot.
type valueError struct {
	path   diag.Path
	reason string
}

func (e *valueError) Error() string { return e.reason }

func below(step diag.Path, err error) error {
	if inner, ok := errors.AsType[*valueError](err); ok {
		inner.path = step.Join(inner.path)
	}
	return err
}

// toJSON gives the value that comes out of kubectl's trip through JSON text,
// without making the trip.
func (d *decoded) toJSON(value any) (_ any, err error) {
	switch typed := value.(type) {
	case map[any]any:
		return d.toObject(typed)
	case map[string]any:
		for key, child := range typed {
			typed[key], err = d.toJSON(child)
			if err != nil {
				return nil, err
			}
		}
	case []any:
		for i, item := range typed {
			typed[i], err = d.toJSON(item)
			if err != nil {
				return nil, below(diag.Path{}.Index(i), err)
			}
		}
	case string:
		if !utf8.ValidString(typed) {
			return string([]rune(typed)), nil
		}
	case int:
		return int64(typed), nil
	case uint64:
		return float64(typed), nil
	case float64:
		return toNumber(typed)
	case time.Time:
		return typed.Format(time.RFC3339Nano), nil
	}
	return value, nil
}

func (d *decoded) toObject(mapping map[any]any) (any, error) {
	object := make(map[string]any, len(mapping))
	var firstErr error
	var firstKey string
	for rawKey, child := range mapping {
		key, err := toKey(rawKey)
		if err == nil {
			if _, isText := rawKey.(string); !isText {
				// Of 1 and "1" kubectl keeps either. Always keep the same one.
				if _, clash := mapping[key]; clash {
					d.keysClash = true
					continue
				}
			}
			object[key], err = d.toJSON(child)
			if err != nil {
				err = below(diag.Keys(key), err)
			}
		}
		if err != nil && (firstErr == nil || key < firstKey) {
			firstErr, firstKey = err, key
		}
	}
	return object, firstErr
}

func toKey(key any) (string, error) {
	switch key := key.(type) {
	case string:
		if !utf8.ValidString(key) {
			return string([]rune(key)), nil
		}
		return key, nil
	case bool, int, int64:
		return fmt.Sprint(key), nil
	case float64:
		text := strconv.FormatFloat(key, 'g', -1, 32)
		if special, found := map[string]string{"+Inf": ".inf", "-Inf": "-.inf", "NaN": ".nan"}[text]; found {
			return special, nil
		}
		return text, nil
	}
	return "", &valueError{reason: "a key here is null, a date or too large a number, which kubectl cannot turn into JSON"}
}

// toNumber turns 1.0 into 1, because JSON text does not tell them apart.
func toNumber(number float64) (any, error) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, &valueError{reason: "YAML reads this as infinity or not-a-number, which kubectl cannot turn into JSON"}
	}
	if number == math.Trunc(number) {
		if whole, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64); err == nil {
			return whole, nil
		}
	}
	return number, nil
}
