package io.penstock.internal.stream;

/** How many messages go each way. A model's place here is its number on the wire. */
public enum Model {
  REQUEST("onRequest"),
  STREAM("onStream"),
  CHANNEL("onChannel");

  private final String builderMethod;

  Model(String builderMethod) {
    this.builderMethod = builderMethod;
  }

  String builderMethod() {
    return builderMethod;
  }
}
