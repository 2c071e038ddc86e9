openapi: 3.1.0
info:
  title: edgefq
  version: "1"
  description: Assesses and captures fingers, and enrols, verifies and identifies people by them.
security:
  - kiosk: []
  - operator: []
paths:
  /api/info:
    get:
      operationId: info
      summary: How the server is set up
      responses:
        "200": {description: Its settings, content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}}
        default: &refusal {$ref: "#/components/responses/Refusal"}
  /api/assess:
    post:
      operationId: assess
      summary: Score the fingers in an image
      requestBody: &image {$ref: "#/components/requestBodies/Image"}
      responses:
        "200": {description: The result, content: {application/json: {schema: {$ref: "#/components/schemas/Assessment"}}}}
        default: *refusal
  /api/captures:
    post:
      operationId: start_capture
      summary: Start one visitor's capture
      parameters:
        - name: purpose
          in: query
          description: enroll and ten_fingers wait for fingers that are good enough to enrol.
          schema: {type: string, enum: [match, enroll, ten_fingers], default: match}
        - name: missing
          in: query
          description: Fingers that the visitor cannot show.
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/FingerName"}}
      responses:
        "200":
          description: Its name, which is a secret
          content: {application/json: {schema: {type: object, properties: {capture: {type: string}}}}}
        default: *refusal
  /api/captures/{capture}:
    parameters: &named
      - {name: capture, in: path, required: true, schema: {type: string}}
    post:
      operationId: add_frame
      summary: Send the camera's newest frame, unmirrored
      description: Go on sending until the stage is `over`, so that the server sees who is there.
      requestBody: *image
      responses:
        "200": {description: The state, content: {application/json: {schema: {$ref: "#/components/schemas/State"}}}}
        default: *refusal
    delete:
      operationId: end_capture
      summary: Forget a capture
      responses: &empty
        "200": {description: Done, content: {application/json: {schema: {type: object, properties: {}}}}}
        default: *refusal
  /api/captures/{capture}/keep:
    parameters: *named
    post:
      operationId: keep
      summary: Say that the visitor of a finished capture is still there, as when they type
      responses: *empty
  /api/enroll:
    post:
      operationId: enroll
      summary: Enrol a capture's or an image's fingers
      parameters:
        - &id {name: id, in: query, required: true, schema: {type: string}}
        - &capture {name: capture, in: query, description: A finished capture in place of an image., schema: {type: string}}
        - {name: append, in: query, description: Add to a known id. For the operator., schema: {type: boolean}}
        - name: allow_duplicates
          in: query
          description: Take fingers that another id has. For the operator.
          schema: {type: boolean}
      requestBody: &imageOrCapture {$ref: "#/components/requestBodies/ImageOrCapture"}
      responses:
        "200": {description: Enrolled, content: {application/json: {schema: {$ref: "#/components/schemas/Enrolment"}}}}
        default: *refusal
  /api/verify:
    post:
      operationId: verify
      summary: Check that the fingers are this id's
      parameters: [*id, *capture]
      requestBody: *imageOrCapture
      responses:
        "200":
          description: The verdict. An unknown id does not match, and only a match has a score.
          content: {application/json: {schema: {$ref: "#/components/schemas/Match"}}}
        default: *refusal
  /api/identify:
    post:
      operationId: identify
      summary: Find whose fingers they are
      parameters: [*capture]
      requestBody: *imageOrCapture
      responses:
        "200":
          description: The ids that match, best first
          content:
            application/json:
              schema: {type: object, properties: {matches: {type: array, items: {$ref: "#/components/schemas/Match"}}}}
        default: *refusal
  /api/ids:
    get:
      operationId: list
      summary: List the ids
      security: [operator: []]
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema: {type: object, properties: {ids: {type: array, items: {$ref: "#/components/schemas/Person"}}}}
        default: *refusal
    delete:
      operationId: remove
      summary: Erase an id and its fingers
      security: [operator: []]
      parameters: [*id]
      responses:
        "200": {description: What was erased, content: {application/json: {schema: {$ref: "#/components/schemas/Person"}}}}
        default: *refusal
  /health:
    get:
      operationId: health
      summary: Whether the server runs and can read its gallery
      security: []
      responses:
        "200": {description: It does, content: {application/json: {schema: {type: object, properties: {status: {const: ok}}}}}}
        default: *refusal
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses:
        "200": {description: In its text format, content: {text/plain: {schema: {type: string}}}}
        default: *refusal
components:
  securitySchemes:
    kiosk: {type: http, scheme: bearer, description: "From --token-file. Without that option, none is needed."}
    operator: {type: http, scheme: bearer, description: From --operator-token-file.}
  requestBodies:
    Image:
      required: true
      content: &file {application/octet-stream: {schema: {type: string, format: binary}}}
    ImageOrCapture:
      description: An image file, unless a capture is named.
      content: *file
  responses:
    Refusal:
      description: The request was refused, or failed
      content:
        application/json:
          schema:
            type: object
            properties:
              error: {type: string, description: The cause in words.}
              code:
                type: string
                enum: [bad_argument, bad_image, wrong_token, other_site, operator_only, no_capture, no_gallery, no_id,
                  no_route, too_slow, id_taken, duplicate_finger, not_captured, too_large, poor_finger, vetoed,
                  gallery_fault, fault, busy]
  schemas:
    FingerName:
      type: string
      enum: [RIGHT_THUMB, RIGHT_INDEX, RIGHT_MIDDLE, RIGHT_RING, RIGHT_LITTLE,
        LEFT_THUMB, LEFT_INDEX, LEFT_MIDDLE, LEFT_RING, LEFT_LITTLE]
    Hints: {type: array, items: {type: string}, description: "Keys of the texts, most useful first."}
    Info:
      type: object
      properties:
        model_id: {type: string}
        threshold: {type: number}
        enrolment_threshold: {type: number}
        fingers: {type: integer}
        hand: {enum: [left, right, thumbs, null]}
        linger: {type: number}
        gallery: {type: boolean}
        texts: {type: object, additionalProperties: {type: string}}
    Finger:
      type: object
      properties:
        score: {type: integer, minimum: 0, maximum: 100}
        acceptable: {type: boolean}
        enrollable: {type: boolean}
        feedback: &hints {$ref: "#/components/schemas/Hints"}
        enrolment_feedback: *hints
        name: {oneOf: [$ref: "#/components/schemas/FingerName", type: "null"]}
        polygon: {type: array, items: &numbers {type: array, items: {type: number}}}
        measures: {type: object, additionalProperties: {type: [number, "null"]}}
        map: {type: string, contentEncoding: base64, description: In an assessment. 36 rows of 28 bytes.}
        crop_to_image: {type: array, items: *numbers, description: In an assessment. A 2 x 3 affine map.}
        timestamp: {type: number, description: In a capture's best.}
    Assessment:
      type: object
      properties:
        score: {type: [integer, "null"], description: The lowest among the fingers.}
        acceptable: {type: boolean}
        enrollable: {type: boolean}
        failure: {type: [string, "null"]}
        feedback: *hints
        enrolment_feedback: *hints
        kind: {type: string, enum: [photo, contact]}
        fingers: &fingers {type: array, items: {$ref: "#/components/schemas/Finger"}}
        model_id: {type: string}
    State:
      type: object
      properties:
        stage: {type: string, enum: [waiting, capturing, step_done, step_repeated, captured, failed, leaving, over]}
        done: {type: boolean, description: Whether the stage is captured.}
        timed_out: {type: boolean}
        vetoed: {type: boolean}
        feedback: *hints
        text: {type: string, description: The hint in words.}
        prompt: {type: string, description: Which fingers to show.}
        step: {type: integer, minimum: 1}
        steps: {type: integer, minimum: 1}
        progress: {type: number, minimum: 0, maximum: 1}
        expires_in: {type: [number, "null"], description: "Seconds, unless the visitor is seen or heard from."}
        best: *fingers
        assessment: {$ref: "#/components/schemas/Assessment"}
    Enrolment:
      type: object
      properties:
        id: {type: string}
        templates: {type: integer, description: How many were added.}
        also_enrolled_as: {type: array, items: {type: string}, description: Empty without allow_duplicates.}
    Match:
      type: object
      properties:
        id: {type: string}
        is_match: {type: boolean}
        score: {type: [number, "null"]}
    Person:
      type: object
      properties:
        id: {type: string}
        templates: {type: integer}
