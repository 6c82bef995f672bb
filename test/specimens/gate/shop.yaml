openapi: 3.0.3
info: { title: Shop, version: "1" }
servers: [{ url: "https://api.shop.example/v1" }]
security: [{ key: [] }]
paths:
  /orders:
    post:
      requestBody: { $ref: "#/components/requestBodies/Place" }
      responses: { "204": { description: Ordered } }
  /refunds:
    post:
      requestBody: { $ref: "#/components/requestBodies/Place" }
      responses:
        "201":
          description: Refunded
          content:
            application/json:
              schema: { type: object, required: [amount], properties: { amount: { type: number } } }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  requestBodies:
    Place:
      required: true
      content:
        application/json:
          schema: { type: object, required: [city], properties: { city: { type: string } } }
