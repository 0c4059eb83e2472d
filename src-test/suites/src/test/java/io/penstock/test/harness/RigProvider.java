package io.penstock.test.harness;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/** Implements {@link OnEachTransport}. */
final class RigProvider implements TestTemplateInvocationContextProvider {
  /** The classes that run under TLS as well as on plain {@code tcp}, when not all do. */
  private static final Set<String> TLS_SELECTION =
      Set.of(
          "AddressTest",
          "AdmissionTest",
          "AtomicsTest",
          "ClosingTest",
          "CreditTest",
          "CrowdTest",
          "HandshakeTest",
          "KeysTest",
          "KilledPeerTest",
          "RuleBreakerTest",
          "StreamsTest",
          "TiersTest",
          "TrustTest");

  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return true;
  }

  @Override
  public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
    return true;
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    List<Mode> applicable =
        List.of(context.getRequiredTestMethod().getAnnotation(OnEachTransport.class).value());
    boolean withTls =
        Scale.LONG
            || System.getProperty(Mode.PROPERTY) != null
            || !applicable.contains(Mode.TCP)
            || TLS_SELECTION.contains(context.getRequiredTestClass().getSimpleName());
    return Mode.selected().stream()
        .filter(applicable::contains)
        .filter(mode -> mode != Mode.TLS || withTls)
        .map(Invocation::new);
  }

  private static final class Invocation
      implements TestTemplateInvocationContext, ParameterResolver, AfterEachCallback {
    private final Mode mode;
    private Rig rig;

    Invocation(Mode mode) {
      this.mode = mode;
    }

    @Override
    public String getDisplayName(int index) {
      return mode.toString();
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return List.of(this);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Rig.class;
    }

    @Override
    public Rig resolveParameter(ParameterContext parameter, ExtensionContext context) {
      rig = Rig.open(mode);
      return rig;
    }

    @Override
    public void afterEach(ExtensionContext context) {
      if (rig == null) {
        return;
      }
      if (context.getExecutionException().isPresent()) {
        System.err.println("On " + mode + ", the peer's log:\n" + rig.peer().log());
        rig.abandon();
      } else {
        rig.close();
      }
    }
  }
}
