"""Recording a running program: its sessions, breakpoints and replays."""
