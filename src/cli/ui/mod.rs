#[derive(clap::Args)]
pub struct Ui {}
impl Ui {
    pub async fn execute(self, _: &super::HubArgs) -> Result<u8, super::Failure> {
        Ok(0)
    }
}
