/** The bytes that encoders and decoders borrow for one call. */
@NullMarked
package io.penstock.internal.codec;

import org.jspecify.annotations.NullMarked;
