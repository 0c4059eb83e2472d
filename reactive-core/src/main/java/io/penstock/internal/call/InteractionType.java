package io.penstock.internal.call;

import io.penstock.call.Call;
import io.penstock.internal.receive.ReceiveLane;

/** How many messages go each way. A type's place here is its number on the wire. */
public enum InteractionType {
  REQUEST("onRequest"),
  STREAM("onStream"),
  CHANNEL("onChannel");

  private final String builderMethod;

  InteractionType(String builderMethod) {
    this.builderMethod = builderMethod;
  }

  Call.Type asPublic() {
    return this == REQUEST
        ? Call.Type.REQUEST
        : this == STREAM ? Call.Type.STREAM : Call.Type.CHANNEL;
  }

  String builderMethod() {
    return builderMethod;
  }

  /** Returns what the caller sends, or else what the handler sends. */
  ReceiveLane.Content content(boolean fromCaller) {
    if (fromCaller) {
      return this == CHANNEL ? ReceiveLane.Content.MANY : ReceiveLane.Content.REQUEST;
    }
    return this == REQUEST ? ReceiveLane.Content.REPLY : ReceiveLane.Content.MANY;
  }
}
