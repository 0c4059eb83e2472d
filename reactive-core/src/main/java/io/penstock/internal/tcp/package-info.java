/**
 * The {@code tcp} transport: packets over the handshake's own socket, with or without native code.
 */
@NullMarked
package io.penstock.internal.tcp;

import org.jspecify.annotations.NullMarked;
