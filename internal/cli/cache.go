package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/prose"
)

func newCache() *cobra.Command {
	var wantsClear bool
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show or clear the results that check keeps between runs",
		Long: fmt.Sprintf(`Cache prints the directory in which check keeps results, and their size.

A result is used again only if all that it depends on has the same content, so
clearing never changes an answer. The cache stays below %d MiB by itself.
XDG_CACHE_HOME moves it. What fetch has downloaded is kept apart, and stays.`, cache.MaxSize>>20),
		Example: "  crdsmith cache\n  crdsmith cache --clear",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, errors.New("cache takes no arguments; to remove the results, add --clear"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := cache.DefaultDir()
			if err != nil {
				return fmt.Errorf("there is no cache: %w", err)
			}
			size := fmt.Sprintf("%.1f MiB", float64(cache.Size(dir))/(1<<20))
			if !wantsClear {
				cmd.PrintErrf("crdsmith: the results take %s of at most %d MiB\n", size, cache.MaxSize>>20)
				_, err := fmt.Fprintln(cmd.OutOrStdout(), prose.Printable(dir))
				return err
			}
			if err := cache.Clear(dir); err != nil {
				return fmt.Errorf("cannot clear the cache: %w", err)
			}
			cmd.PrintErrf("crdsmith: removed %s of results from %s\n", size, prose.Printable(dir))
			return nil
		},
	}
	cmd.Flags().BoolVar(&wantsClear, "clear", false, "remove all results")
	return cmd
}
