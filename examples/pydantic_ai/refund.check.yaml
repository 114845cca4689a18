# In this example's environment: venue verify --allow-commands --allow-tool look_up_order
name: The model sees the order before it decides
command: python agent.py
history:
- role: user
  content: Please refund order 4417.
reply:
  toolCalls:
  - id: call-1
    name: look_up_order
    arguments:
      order_id: '4417'

expect:
  calls:
  - name: look_up_order
    arguments:
      order_id: '4417'
    failed: false
  outcome: continues
  prompt:
    system: You work for a small shop. Look an order up before you refund it.
    tools:
      look_up_order:
        description: Find an order by its number.
        parameters:
          additionalProperties: false
          properties:
            order_id:
              type: string
          required:
          - order_id
          type: object
      refund:
        description: Pay money back for an order.
        parameters:
          additionalProperties: false
          properties:
            order_id:
              type: string
            amount:
              type: number
          required:
          - order_id
          - amount
          type: object
    settings:
      model: claude-haiku-4-5
      maxTokens: 64000
      tool_choice:
        type: auto
    messages:
    - history 0
    - assistant: ''
      calls:
      - look_up_order:
          order_id: '4417'
    - tool:
        item: kettle
        paid: 39
        status: arrived broken
