package io.penstock.verbs.internal.abi;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Names the C struct whose offsets a class holds. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@interface Layout {
  String value();
}
