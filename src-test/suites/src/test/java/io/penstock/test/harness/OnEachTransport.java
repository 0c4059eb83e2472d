package io.penstock.test.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test once for each of {@link Mode#selected}, with a {@link Rig} as its parameter. Of the
 * tests that apply to both {@code tcp} and {@code tls}, only a selection runs on the latter, unless
 * the modes are named or this is the long check.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@TestTemplate
@ExtendWith(RigProvider.class)
public @interface OnEachTransport {
  /** The modes that the test applies to. */
  Mode[] value() default {Mode.CMA, Mode.CMA_DENIED, Mode.TCP, Mode.TLS, Mode.VERBS};
}
