package io.penstock.internal.call;

/** How many messages go each way. A type's place here is its number on the wire. */
public enum InteractionType {
  REQUEST("onRequest"),
  STREAM("onStream"),
  CHANNEL("onChannel");

  private final String builderMethod;

  InteractionType(String builderMethod) {
    this.builderMethod = builderMethod;
  }

  String builderMethod() {
    return builderMethod;
  }
}
