package io.penstock.call;

import io.penstock.Endpoint;

/**
 * One request, stream or channel. A handler finds it in its Reactor context, under {@code
 * Call.class}.
 */
public interface Call {
  /** How many messages go each way. */
  enum Type {
    /** One message, and at most one in reply. */
    REQUEST,
    /** One message, and any number in reply. */
    STREAM,
    /** Any number each way. */
    CHANNEL
  }

  /** Returns the endpoint that carries it. */
  Endpoint endpoint();

  /** Returns its route. That of an incoming call is always one that this node serves. */
  String route();

  /** Returns its type. */
  Type type();

  /** Returns what the caller gave it, or what the interceptor before has passed on. */
  Metadata metadata();
}
