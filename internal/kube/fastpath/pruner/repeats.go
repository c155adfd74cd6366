package pruner

import "slices"

// surelyDiffer reports whether a list plainly keeps to its list type. Of a map
// list it compares one key, which mostly suffices.
func (n *Node) surelyDiffer(list []any) bool {
	switch n.listType {
	case "set":
		return len(list) < 2 || distinct(list, func(item any) any { return item })
	case "map":
		return slices.ContainsFunc(n.listKeys, func(key string) bool {
			return distinct(list, func(item any) any { object, _ := item.(map[string]any); return object[key] })
		})
	}
	return true
}

// distinct reports whether the items' identities are strings and integers that all differ.
func distinct(list []any, identity func(item any) any) bool {
	seen := make(map[any]bool, len(list))
	for _, item := range list {
		switch id := identity(item); id.(type) {
		case string, int64:
			seen[id] = true
		}
	}
	return len(seen) == len(list)
}
