"""What can be learned from a conversation: findings, differences, sizes and causes."""
