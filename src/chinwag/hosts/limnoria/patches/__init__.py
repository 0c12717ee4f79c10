"""Changes to Limnoria's own behaviour, where its public interface offers no way."""
