//! Keeps credentials out of errors. The client library quotes a credential plugin's output, which can be a token.

use std::{cell::Cell, error::Error, panic, sync::Once};

use kube::client::AuthError;

const UNFIT_TOKEN: &str = "the token has a line end or another character that an HTTP header cannot hold";

/// What went wrong, if the error is about credentials.
pub fn problem_in(error: &(dyn Error + 'static)) -> Option<String> {
    let mut chain = std::iter::successors(Some(error), |&error| error.source());
    Some(match chain.find_map(|error| error.downcast_ref::<AuthError>())? {
        AuthError::AuthExecRun { out, .. } => {
            format!("the credential plugin failed ({}); run it by hand to see why", out.status)
        }
        AuthError::InvalidBearerToken(_) => UNFIT_TOKEN.to_owned(),
        error @ (AuthError::AuthExecStart(_) | AuthError::ReadTokenFile(..) | AuthError::MissingCommand) => {
            error.to_string()
        }
        _ => "the credential plugin's answer cannot be used; run it by hand to see it".to_owned(),
    })
}

/// The library panics on a token that is no valid header. A plugin's token never passes through our hands, so it
/// cannot be checked first.
pub fn guarded<T>(build: impl FnOnce() -> T) -> Result<T, &'static str> {
    static QUIET_HOOK: Once = Once::new();
    thread_local! { static IS_GUARDED: Cell<bool> = const { Cell::new(false) }; }
    // Clients are built on several threads at once, and only these panics are to go untold.
    QUIET_HOOK.call_once(|| {
        let tell = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                tell(info);
            }
        }));
    });
    IS_GUARDED.set(true);
    let built = panic::catch_unwind(panic::AssertUnwindSafe(build));
    IS_GUARDED.set(false);
    built.map_err(|_| UNFIT_TOKEN)
}
