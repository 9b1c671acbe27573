package cli

import (
	"context"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/shared/text"
)

// printSharing writes a script: all but its commands are comments.
func (c *auditCommand) printSharing(ctx context.Context, inventory *audit.Inventory, only string) error {
	sharing, err := audit.SuggestSharing(ctx, inventory, only, c.at.resolve(c.now(), c.now()))
	if err != nil {
		return err
	}
	if c.out.isJSON() {
		err = c.printJSON(sharing)
	} else {
		c.printSharingScript(sharing)
	}
	if err == nil && len(sharing.Unshareable) > 0 {
		return errFindings
	}
	return err
}

func (c *auditCommand) printSharingScript(sharing audit.Sharing) {
	if len(sharing.Suggestions) == 0 {
		c.printf("# No route lacks a consent that its holder could give.\n")
	} else {
		c.printf("# Each command lets what is listed above it stand. Run it only if the holder means to share,\n")
		c.printf("# and put the same annotations in the holder's manifest.\n")
	}
	for _, suggestion := range sharing.Suggestions {
		c.printf("\n")
		c.printSharedRoutes(suggestion.Covers)
		c.printf("%s\n", suggestion.Command)
	}
	if len(sharing.Unshareable) > 0 {
		c.printf("\n# No consent is suggested for these. Remove one side of each.\n")
		c.printSharedRoutes(sharing.Unshareable)
	}
}

func (c *auditCommand) printSharedRoutes(routes []audit.SharedRoute) {
	for _, route := range routes {
		c.printf("# %s\n", text.Line(route.Object+": "+route.Message))
	}
}
