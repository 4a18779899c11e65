package upkeep

import "context"

// ResumeErasures runs the job now.
func (m *Maintenance) ResumeErasures(ctx context.Context) error {
	return m.runner.RunNow(ctx, m.erasuresJob())
}

// CarrierNames returns those that the kinds of key ask for, and those that exist.
func (m *Maintenance) CarrierNames() (wanted, known map[string]bool) {
	wanted, known = map[string]bool{}, map[string]bool{}
	for _, kind := range m.env.Kinds {
		if kind.Merge.Carrier != "" {
			wanted[kind.Merge.Carrier] = true
		}
	}
	for _, carrier := range m.mover.carriers() {
		known[carrier.Name()] = true
	}
	return wanted, known
}
