package io.penstock.samples.webflux;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives test classes one shared deployment with low limits, and fails a test that leaks in it. */
final class SmallStore implements ParameterResolver, AfterEachCallback {
  static final int MAX_SIZE = 20 * Http.MIB;
  static final int CAPACITY = 32 * Http.MIB;
  static final int MAX_COUNT = 4;

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Http.class;
  }

  @Override
  public Http resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return gateway(context);
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    gateway(context).clearAndAwaitIdle();
  }

  private static Http gateway(ExtensionContext context) {
    return context
        .getRoot()
        .getStore(ExtensionContext.Namespace.GLOBAL)
        .computeIfAbsent(SmallStore.class, key -> start(), Deployment.class)
        .http;
  }

  private static Deployment start() {
    try {
      return new Deployment(
          Jvm.JAR,
          "--penstock.blobs.max-size=" + MAX_SIZE,
          "--penstock.blobs.capacity=" + CAPACITY,
          "--penstock.blobs.max-count=" + MAX_COUNT);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
