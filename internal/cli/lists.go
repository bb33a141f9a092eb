package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

// listFlags holds the flags common to all list commands.
type listFlags struct {
	scopeFlags
	windowFlags
	limit      uint32
	searchText string
	kinds      []string // the values of --kind, which only the recovery command has
}

func (f *listFlags) registerFlags(cmd *cobra.Command, defaultDuration time.Duration, searchHelp string) {
	f.scopeFlags.registerFlags(cmd)
	f.windowFlags.registerFlags(cmd, defaultDuration)
	cmd.Flags().Uint32Var(&f.limit, "limit", 1000, "the maximum number of `rows`; 0 for all")
	cmd.Flags().StringVar(&f.searchText, "search", "", searchHelp)
}

// listFunc reads one page of the rows that match a filter.
type listFunc[F, T any] = func(context.Context, F, datasource.Page) (datasource.List[T], error)

// writeList streams up to flags.limit rows, and prints a note if the list is truncated.
func writeList[F, T any](ctx context.Context, a *app, conn *connection, columns []view.Column[T],
	readPage listFunc[F, T], filter F, flags *listFlags,
) error {
	limit := flags.limit
	remainingRows, isTruncated := int(limit), false
	readLimitedPage := func(ctx context.Context, filter F, page datasource.Page) (datasource.List[T], error) {
		if limit > 0 {
			page.Limit = min(page.Limit, remainingRows)
		}
		resultPage, err := readPage(ctx, filter, page)
		remainingRows -= len(resultPage.Rows)
		if limit > 0 && remainingRows == 0 {
			isTruncated, resultPage.Next = resultPage.Next != "", ""
		}
		return resultPage, err
	}
	if err := view.Write(conn.out, columns, datasource.All(ctx, readLimitedPage, filter)); err != nil {
		return err
	}
	a.printZoneNote(conn.out)
	if remainingRows == int(limit) { // the list has no rows
		a.warnUnknownNames(ctx, conn, flags.Scope, flags.kinds)
	}
	if isTruncated {
		a.printNote("The list is truncated at %s. --limit 0 lists all rows.", format.Plural(int(limit), "row"))
	}
	return nil
}
