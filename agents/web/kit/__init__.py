"""What every page is built from: routes, slots, panels, markup, and the parts that several pages share."""
