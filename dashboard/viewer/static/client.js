// Requests to routes.py.

const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array };

export async function post(url, body) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  throw new Error(response.status === 422 ? await response.text() : "The server could not do this.");
}

/** The inverse of `pack` in frame.py: a JSON header, with its arrays added as typed arrays. */
export async function unpack(response) {
  const buffer = await response.arrayBuffer();
  const size = new DataView(buffer).getUint32(0, true);
  const message = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, size)));
  let offset = 4 + size;
  for (const [name, type, length] of message.arrays) {
    message[name] = new ARRAY_TYPES[type](buffer, offset, length);
    offset += 4 * length;
  }
  return message;
}

/** Keeps one request in flight. Of those asked for meanwhile only the last is sent, so a drag never queues. */
export class Latest {
  constructor(send, receive) {
    Object.assign(this, { send, receive, wanted: null, flying: null });
  }

  get busy() {
    return this.flying !== null;
  }

  ask(request) {
    this.wanted = JSON.stringify(request);
    if (!this.busy) this.fly();
  }

  async fly() {
    const sent = (this.flying = this.wanted);
    const request = JSON.parse(sent);
    const answer = await this.send(request).catch((error) => ({ error: error.message }));
    this.flying = null;
    if (this.wanted !== sent) this.fly(); // before drawing, so that the server works meanwhile
    this.receive(answer, request);
  }
}
