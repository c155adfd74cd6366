package diag

// A ChangeGroup is one change at one or more places, as when several CRDs embed one Go type.
type ChangeGroup []*Change

// GroupChanges gathers the changes that differ only in their place and witness, in the order of the first of each.
func GroupChanges(changes []Change) (groups []ChangeGroup) {
	type likeness struct {
		impact                    Impact
		rule, fieldName, from, to string
		message, reason           string
		kubernetes                string
		hurtsClients              bool
		review                    *Review
	}
	indexes := map[likeness]int{}
	for i := range changes {
		c := &changes[i]
		key := likeness{c.Impact, c.Rule, c.FieldName, c.From, c.To, c.Message, c.Reason, c.Kubernetes, c.HurtsClients, c.Review}
		index, isKnown := indexes[key]
		if !isKnown {
			index = len(groups)
			indexes[key] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], c)
	}
	return groups
}
