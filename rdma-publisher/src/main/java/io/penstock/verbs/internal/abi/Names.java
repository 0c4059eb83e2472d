package io.penstock.verbs.internal.abi;

/** Names the values of C enums, of which a newer library may have more. */
final class Names {
  private Names() {}

  static String of(Enum<?>[] known, int value) {
    return value >= 0 && value < known.length ? known[value].name() : "code " + value;
  }
}
