package diag

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Resolve turns the server's spelling of a field, such as a.b[0].c[d], into a
// path through root. Keys may hold dots and brackets, so a spelling can have
// several readings: Resolve returns the best one that fits, or else the best.
// Readings that exist in root are best, then those that go deepest.
func Resolve(root any, field string, fits func(Path) bool) Path {
	if field == "" || field == "<nil>" {
		return nil
	}
	if field[0] != '.' && field[0] != '[' {
		field = "." + field
	}
	readings := read(nil, root, field, nil)
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Compare(len(a.rest), len(b.rest)) })
	if fits != nil {
		for _, r := range readings {
			if path := r.prefix.Join(split(r.rest)); fits(path) {
				return path
			}
			if key, ok := strings.CutPrefix(r.rest, "."); ok && fits(r.prefix.Key(key)) {
				return r.prefix.Key(key)
			}
		}
	}
	return readings[0].prefix.Join(split(readings[0].rest))
}

// A reading is a path that exists, and the spelling that is left after it.
type reading struct {
	prefix Path
	rest   string
}

func read(readings []reading, value any, rest string, prefix Path) []reading {
	readings = append(readings, reading{prefix, rest})
	if rest == "" {
		return readings
	}
	for end := 1; end <= len(rest); end++ {
		if end < len(rest) && rest[end] != '.' && rest[end] != '[' {
			continue
		}
		name := rest[1:end]
		if rest[0] == '[' {
			if !strings.HasSuffix(name, "]") {
				continue
			}
			name = strings.TrimSuffix(name, "]")
		}
		switch value := value.(type) {
		case map[string]any:
			if child, found := value[name]; found {
				readings = read(readings, child, rest[end:], prefix.Key(name))
			}
			if key, isKey := cutMapKey(rest[:end]); isKey {
				if child, found := value[key]; found {
					readings = read(readings, child, rest[end:], prefix.Key(key))
				}
			}
		case []any:
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(value) {
				readings = read(readings, value[i], rest[end:], prefix.Index(i))
			}
		}
	}
	return readings
}

// cutMapKey reads .[key], which is how the server spells a rule's fieldPath into the map that has the rule.
func cutMapKey(step string) (key string, isKey bool) {
	key, opens := strings.CutPrefix(step, ".[")
	key, closes := strings.CutSuffix(key, "]")
	return key, opens && closes
}

// split reads a spelling that names nothing in the document.
func split(rest string) Path {
	var path Path
	for rest != "" {
		closed := strings.Index(rest, "]") + 1
		if key, isKey := cutMapKey(rest[:closed]); isKey {
			path, rest = path.Key(key), rest[closed:]
			continue
		}
		if inside, after, closed := strings.Cut(rest[1:], "]"); rest[0] == '[' && closed {
			if i, err := strconv.Atoi(inside); err == nil {
				path = path.Index(i)
			} else {
				path = path.Key(inside)
			}
			rest = after
			continue
		}
		end := len(rest)
		if i := strings.IndexAny(rest[1:], ".["); i >= 0 {
			end = i + 1
		}
		path, rest = path.Key(rest[1:end]), rest[end:]
	}
	return path
}
