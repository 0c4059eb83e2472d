package io.penstock.test.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs a test once for each of {@link Mode#selected}, with a {@link Rig} as its parameter. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@TestTemplate
@ExtendWith(RigProvider.class)
public @interface OnEachTransport {
  /** The modes that the test applies to. */
  Mode[] value() default {Mode.CMA, Mode.CMA_DENIED, Mode.TCP, Mode.VERBS};
}
