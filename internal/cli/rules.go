package cli

import (
	"fmt"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/report"
)

func newRules() *cobra.Command {
	return &cobra.Command{
		Use:       "rules [NAME]",
		Short:     "List the rules, or explain one",
		Example:   "  crdsmith rules\n  crdsmith rules cel-cost",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ruleNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return report.RuleList(cmd.OutOrStdout())
			}
			entry, err := findRule(args[0])
			if err != nil {
				return err
			}
			return report.Rule(cmd.OutOrStdout(), entry)
		},
	}
}

func ruleNames() []string {
	var names []string
	for _, entry := range diag.Catalogue() {
		names = append(names, string(entry.Rule))
	}
	return names
}

// matchRules returns the named rules. A name that ends in * is a prefix.
func matchRules(names []string) (rules []diag.Rule, err error) {
	for _, name := range names {
		count := len(rules)
		for _, entry := range diag.Catalogue() {
			if entry.Rule.MatchesAny([]string{name}) {
				rules = append(rules, entry.Rule)
			}
		}
		if len(rules) == count {
			_, err := findRule(name)
			return nil, err
		}
	}
	return rules, nil
}

func findRule(name string) (diag.Entry, error) {
	if entry, found := diag.Lookup(diag.Rule(name)); found {
		return entry, nil
	}
	if similar, found := prose.Closest(name, ruleNames()); found {
		return diag.Entry{}, fmt.Errorf("there is no rule %q; did you mean %q?", name, similar)
	}
	return diag.Entry{}, fmt.Errorf("there is no rule %q; \"crdsmith rules\" lists them", name)
}
