package io.penstock.test.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a contract test, or a class of them, that needs a version on both sides, so that it is not
 * run against an older release.
 *
 * <p>A test that names a <em>type</em> which the release lacks belongs in a class that is marked as
 * a whole, because reflection on a class loads every type in the signatures of its methods and
 * lambdas.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface Since {
  /** The first version with which the test passes, such as {@code 0.2.0}. */
  String value();
}
