package recovery

import (
	"encoding/json"
	"io"
	"time"

	"bpmtop/datasource"
)

// Line is the JSON encoding of an item, in exports and on a Command's stdin. Absent values are null.
type Line struct {
	ID             string             `json:"id"`
	Kind           string             `json:"kind"`
	Process        string             `json:"process"`
	InstanceID     *string            `json:"instance_id"`
	Since          *time.Time         `json:"since"`
	Verdict        datasource.Verdict `json:"verdict"`
	Cause          *string            `json:"cause"`
	Domain         *string            `json:"domain"`
	Composite      *string            `json:"composite"`
	Revision       *string            `json:"revision"`
	ConversationID *string            `json:"conversation_id"`
	Activity       *string            `json:"activity"`
}

// ExportItems writes each of items to w as one JSON-encoded Line.
func ExportItems(w io.Writer, items []datasource.RecoveryItem) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		err := encoder.Encode(Line{
			ID: item.ID, Kind: item.Kind, Process: item.Process.Name, Verdict: item.Verdict,
			InstanceID: toNullable(item.InstanceID), Since: toNullable(item.Since), Cause: toNullable(item.Cause),
			Domain: toNullable(item.Process.Domain), Composite: toNullable(item.Process.Composite),
			Revision: toNullable(item.Revision), ConversationID: toNullable(item.ConversationID),
			Activity: toNullable(item.Activity),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func toNullable[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
